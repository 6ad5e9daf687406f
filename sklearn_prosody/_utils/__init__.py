"""Checks, arrays, threads, parallel work and compiling."""
