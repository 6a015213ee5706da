"""The target attributes of MLIR files."""
