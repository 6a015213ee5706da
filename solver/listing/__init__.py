"""Listing and counting the valid configs, and certifying a listing."""
