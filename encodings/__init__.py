"""Kernel shapes, and each pipeline's knobs and rules as z3 formulas."""

# With the checkout on PYTHONPATH, this folder shadows the standard package that Python loads at
# start-up. Step aside for it.
if __name__ == "encodings":
    import sys

    del sys.modules["encodings"]
    sys.path.reverse()
    try:
        __import__("encodings")
    finally:
        sys.path.reverse()
