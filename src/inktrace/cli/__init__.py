"""The command line: thin shells over the Python API. Nothing heavy is imported until a command runs."""
