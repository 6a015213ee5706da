"""The way to z3: its lock, its time limits, and the translation between its formulas and terms."""
