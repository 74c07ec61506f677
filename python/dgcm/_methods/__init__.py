"""The public jobs. Each reads its arguments, and puts its hypotheses to a `Tester`."""
