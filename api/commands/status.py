"""Exit statuses, and what goes to standard error."""

import click

REJECTED = 1
BAD_INPUT = 2
NOT_MODELLED = 3
INTERRUPTED = 130

OF_VERDICT = {"valid": 0, "invalid": REJECTED, "unsupported": NOT_MODELLED, "unknown": NOT_MODELLED}


def complain(message: object, label: str = "error") -> None:
    click.echo(f"{label}: {message}", err=True)
