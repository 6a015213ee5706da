"""MARCO: every minimal conflict.

M. Liffiton et al., "Fast, Flexible MUS Enumeration", Constraints 21, 2016.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

from .quickxplain import quickxplain

T = TypeVar("T", bound=Hashable)


def marco(items: Sequence[T], satisfiable: Callable[[frozenset[T]], bool]) -> Iterator[frozenset[T]]:
    """Each minimal unsatisfiable subset of `items`, once, in an order that depends on `items` alone.

    The paper asks a SAT solver for a largest subset that holds no known conflict. Those subsets are the
    complements of the conflicts' minimal hitting sets, which are few here and are kept directly.
    """
    unexplored: list[frozenset[T]] = [frozenset()]
    corrections: list[frozenset[T]] = []  # without these, the rest is satisfiable
    while unexplored:
        seed = [item for item in items if item not in unexplored[0]]
        if satisfiable(frozenset(seed)):
            corrections.append(unexplored.pop(0))
            continue
        conflict = quickxplain(seed, satisfiable)
        yield conflict
        hitting = [removed for removed in unexplored if removed & conflict]
        grown = [
            removed | {item}
            for removed in unexplored
            if not removed & conflict
            for item in items
            if item in conflict
        ]
        unexplored = hitting + [
            removed for removed in grown if not any(other <= removed for other in hitting + corrections)
        ]
