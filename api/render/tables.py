"""Rows as a table, as CSV or as JSON. All but the table stream."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from ..formats.cells import as_text

T = TypeVar("T")
PAGE = 1000
_INFINITY = re.compile(r'("(?:[^"\\]|\\.)*")|Infinity')


def table(
    rows: Iterable[Sequence[object]],
    headers: Sequence[str],
    right: Collection[int] = (),
    form: str = "simple",
) -> str:
    from tabulate import tabulate

    cells = [[str(cell) for cell in row] for row in rows]
    aligned = ["right" if at in right else "left" for at in range(len(headers))] if cells else None
    return str(tabulate(cells, headers, tablefmt=form, colalign=aligned, disable_numparse=True))


def pages(rows: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(rows)
    while page := list(islice(remaining, PAGE)):
        yield page


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_text, row) for row in rows)
    return text.getvalue()


def _json(record: Mapping[str, Any]) -> str:
    """JSON has no word for infinity, but a number too large for a float reads back as one."""
    text = json.dumps(record)
    return _INFINITY.sub(lambda found: found[1] or "1e999", text) if "Infinity" in text else text


def json_lines(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    return (_json(record) + "\n" for record in records)


def json_array(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    opening = "["
    for record in records:
        yield f"{opening}\n{_json(record)}"
        opening = ","
    yield "[]\n" if opening == "[" else "\n]\n"


def serialized(records: Sequence[Mapping[str, Any]], form: str) -> Iterable[str]:
    """Records that have the same keys, as json, jsonl or csv. In CSV, a nested value is JSON."""
    if form != "csv":
        return json_array(records) if form == "json" else json_lines(records)
    rows = [[json.dumps(v) if isinstance(v, list | tuple | dict) else v for v in r.values()] for r in records]
    return [csv_text([records[0].keys(), *rows])] if records else []
