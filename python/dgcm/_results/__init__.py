"""What tests and searches return: plain data, and how it is shown."""
