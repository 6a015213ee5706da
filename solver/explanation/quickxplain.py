"""QuickXplain: one minimal conflict, by divide and conquer.

U. Junker, "QuickXplain: Preferred Explanations and Relaxations for Over-Constrained Problems", AAAI 2004.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def quickxplain(conflict: Sequence[T], satisfiable: Callable[[frozenset[T]], bool]) -> frozenset[T]:
    """A minimal unsatisfiable subset of an unsatisfiable `conflict`, of items as early in it as can be."""

    def needed(kept: frozenset[T], candidates: Sequence[T], grown: bool) -> frozenset[T]:
        if grown and not satisfiable(kept):
            return frozenset()
        if len(candidates) <= 1:
            return frozenset(candidates)
        early, late = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
        of_late = needed(kept.union(early), late, grown=True)
        return of_late | needed(kept | of_late, early, grown=bool(of_late))

    return needed(frozenset(), conflict, grown=True)
