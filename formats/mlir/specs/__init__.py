"""Tuning specs: what a matcher asks, and how one is written."""
