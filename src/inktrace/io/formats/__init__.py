"""One module for each file format. Each has `parse(data, source, options)`."""
