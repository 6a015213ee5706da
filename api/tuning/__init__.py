"""The steps of `tune`: read the model, rank configs, time them, choose, and write the spec."""
