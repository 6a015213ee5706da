"""A space as CSV, a column at a time: Python's csv module takes ten times as long."""

from collections.abc import Iterator

import numpy as np

from ...solver.check import to_value
from ...solver.listing.space import Space
from ...solver.problem import Knob, Value
from ...solver.terms.vector import Column
from ..cells import as_text

_PADDING = b"\xff"  # never part of UTF-8


def csv_rows(space: Space, limit: int | None = None) -> Iterator[tuple[int, str]]:
    """The configs in order, without a header, as pairs of a number of lines and their text."""
    left = space.count if limit is None else min(limit, space.count)
    knobs = space.problem.knobs
    for chunk in space.chunks(max(min(left, 2**16), 1), numbers=True):
        if left <= 0 or not knobs:
            return
        cells = [_cells(knob, chunk[knob.name][:left], "\n" if knob is knobs[-1] else ",") for knob in knobs]
        lines = np.empty(len(cells[0]), [(str(index), column.dtype) for index, column in enumerate(cells)])
        for index, column in enumerate(cells):
            lines[str(index)] = column
        left -= len(lines)
        yield len(lines), lines.tobytes().translate(None, _PADDING).decode(errors="surrogatepass")


def _cells(knob: Knob, column: Column, end: str) -> Column:
    """Each row's text, padded to one width. Only the distinct values are formatted."""
    low, high = int(column.min()), int(column.max())
    if high - low < len(column) and column.dtype != object:
        offsets = column.astype(np.int64) - low
        present = np.bincount(offsets) > 0
        numbers, places = present.nonzero()[0] + low, (present.cumsum() - 1).take(offsets)
    else:
        numbers, places = np.unique(column, return_inverse=True)
    texts = [(_cell(to_value(knob, n)) + end).encode(errors="surrogatepass") for n in numbers.tolist()]
    width = max(map(len, texts))
    padded = b"".join(text.ljust(width, _PADDING) for text in texts)
    cells: Column = np.frombuffer(padded, f"V{width}").take(places)
    return cells


def _cell(value: Value) -> str:
    if not isinstance(value, str):
        return str(value)
    value = as_text(value)
    plain = value and not any(special in value for special in ',"\r\n')
    return value if plain else '"' + value.replace('"', '""') + '"'
