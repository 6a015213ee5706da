"""The tilesat command, run in this process."""

import json
from pathlib import Path

from click.testing import CliRunner

from tilesat.cli import main

ROOT = Path(__file__).parent.parent


def tilesat_command(*arguments, stdin=None):
    """A traceback fails the test, whatever it expects."""
    return CliRunner().invoke(main, [str(a) for a in arguments], input=stdin, catch_exceptions=False)


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]
