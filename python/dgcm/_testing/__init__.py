"""Answers hypotheses about a dataset. Methods and adapters use it through `Tester`."""
