"""The command line: a file for each command, one resumable runner, and one output folder."""
