"""The workflows, the report and the command line."""
