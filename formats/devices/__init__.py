"""Device descriptions: reports, attributes and target files."""
