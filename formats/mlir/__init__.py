"""MLIR, read and written: modules, compiler dumps and tuning specs."""
