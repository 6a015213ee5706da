"""A config's likely time, from its measures and the device's speeds. It knows no pipeline."""
