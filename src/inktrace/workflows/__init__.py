"""One function for each command: load, audit, run, write."""
