"""Other people's spaces: SMT-LIB, Kernel Tuner's T1, Python conditions and IREE's own constraints."""
