"""Steps 1 and 2. The scikit-learn estimators here load only when they are asked for."""
