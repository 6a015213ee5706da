"""Why a config is rejected or a space is empty, and which valid config is nearest."""
