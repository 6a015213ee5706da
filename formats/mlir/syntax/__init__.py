"""MLIR's text as ops, attributes and types, whatever the dialect."""
