"""What each command does, the runner that can resume, and the output folder."""
