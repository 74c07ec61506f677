"""A test that may be looked at after every batch."""
