"""IREE's compilation_info, in today's spelling and in older ones."""
