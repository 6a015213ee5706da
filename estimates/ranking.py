"""The fastest configs of a whole space, by estimate."""

import numpy as np

from ..solver.listing.factor import Stored
from ..solver.listing.space import Space
from ..solver.problem import Values
from ..solver.terms.term import names_of
from .estimator import Estimator

CHUNK = 2**14  # rows whose columns stay in the processor's cache


def fastest(space: Space, estimator: Estimator, count: int) -> list[tuple[float, Values]]:
    """Fastest first. Configs that agree in every measure are one kernel, and only the first is kept."""
    space = _without_idle_knobs(space, estimator)
    best: dict[tuple[int, ...], tuple[float, int]] = {}
    slowest = np.inf
    for number, knobs in enumerate(space.chunks(CHUNK, numbers=True) if count else ()):
        measures = estimator.measure_columns(knobs)
        times = estimator.of_columns(measures)
        (rows,) = np.nonzero(times < slowest)
        new = 0
        for row in rows[times[rows].argsort(kind="stable")].tolist():
            kernel = tuple(int(column[row]) for column in measures.values())
            if kernel not in best:
                best[kernel] = float(times[row]), number * CHUNK + row
                if (new := new + 1) == count:
                    break
        if len(best) >= count:
            best = dict(sorted(best.items(), key=lambda item: item[1])[:count])
            slowest = max(best.values())[0]
    ranked = sorted(best.values())
    return list(zip((time for time, _ in ranked), space.take([place for _, place in ranked]), strict=True))


def _without_idle_knobs(space: Space, estimator: Estimator) -> Space:
    """With one value for the knobs that change no measure, such as prefetch_stages under CUDA."""
    used = frozenset().union(*map(names_of, estimator.known_terms.values()))
    factors = [
        factor
        if used.intersection(factor.names) or not factor.count
        else Stored(factor.names, [factor.take(np.zeros(1, int))])
        for factor in space.factors
    ]
    return Space(space.problem, factors)


def fastest_of_sample(space: Space, estimator: Estimator) -> float | None:
    """Nearly the least estimate of the space, in a time that its size does not change."""
    space = _without_idle_knobs(space, estimator)
    if not space.count:
        return None
    places = (
        np.random.default_rng(0).integers(space.count, size=CHUNK)
        if space.count > CHUNK
        else range(space.count)
    )
    return float(estimator.of_columns(estimator.measure_columns(space.columns(places))).min())
