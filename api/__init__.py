"""Verify, enumerate and explain GPU tiling configs."""
