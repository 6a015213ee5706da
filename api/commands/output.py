"""Where results go: standard output, or a file that is written whole or not at all."""

import os
import sys
from collections.abc import Iterable

from ..formats.files import write_atomically


def emit(pieces: Iterable[str], output: str | None = None) -> None:
    if output in (None, "-"):
        sys.stdout.writelines(pieces)
    else:
        write_atomically(str(output), pieces)


def coloured(output: str | None = None) -> bool:
    return output is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
