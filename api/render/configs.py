"""Listed configs as a table for the terminal."""

from collections.abc import Iterator, Mapping, Sequence

from ..solver.problem import Values
from .terminal import fits, fitted, wrapped
from .text import value_text

GROUPS = ("tile_", "thread_tile_", "subgroup_tile_", "subgroups_", "lanes_", "workgroup_", "promote_")


def config_table(
    title: str | None, rows: Sequence[Values], extras: Mapping[str, Sequence[str]]
) -> Iterator[str]:
    """What is the same in every row stands once, above. `extras` are further columns, which come first."""
    names = list(rows[0])
    same = [name for name in names if all(row[name] == rows[0][name] for row in rows)]
    stated = ", ".join(f"{name}={value_text(rows[0][name])}" for name in same)
    if title or stated:
        yield wrapped(", with ".join(filter(None, [title, stated])) if title else f"with {stated}")
    varying = [name for name in names if name not in same]
    columns = {**extras, **{name: [value_text(row[name]) for row in rows] for name in varying}}
    if columns and not fits(list(zip(*columns.values(), strict=True)), list(columns)):
        columns = {**extras, **_grouped(varying, columns)}
    if columns:
        yield fitted(zip(*columns.values(), strict=True), list(columns), right=range(len(columns)))


def _grouped(names: Sequence[str], columns: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """tile_m, tile_n and tile_k become one column, `tile` over `m,n,k`."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(next((group for group in GROUPS if name.startswith(group)), name), []).append(name)
    merged: dict[str, Sequence[str]] = {}
    for group, members in groups.items():
        header = group.replace("_", "\n") + ",".join(name.removeprefix(group) for name in members)
        merged[header] = [",".join(cells) for cells in zip(*(columns[name] for name in members), strict=True)]
    return merged
