"""`python -m tilesat`."""

from .cli import main

main(prog_name="tilesat")
