"""Autoencoders. Only `fit` imports torch: a fitted network runs on NumPy."""
