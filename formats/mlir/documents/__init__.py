"""Whole files: programs, dumps and tuning specs, as entries that have or can take a config."""
