"""Kernels, read from linalg ops and written as them."""
