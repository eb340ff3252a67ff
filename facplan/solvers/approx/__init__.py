"""Published algorithms with a guaranteed factor, one to a file."""
