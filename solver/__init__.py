"""Knobs, rules and problems, and what can be asked of them. Knows nothing of GPUs."""
