"""Lagged dependence graphs."""
