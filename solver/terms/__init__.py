"""Formulas as plain Python values: building, evaluating and bounding them. Nothing here asks z3."""
