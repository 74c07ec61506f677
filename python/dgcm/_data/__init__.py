"""From users' arrays and frames to a dataset, and from that to the sample of one hypothesis."""
