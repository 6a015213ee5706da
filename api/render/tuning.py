"""What `tune` did, as a table."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from ..tunings import Action, Tuned, TuningResult
from .summary import short_names, short_op
from .terminal import duration, fitted, wrapped

TRIVIAL = 0.005  # of the model's time
HEADERS = ("name", "op", "calls", "before", "after", "action", "reason")


def _times(each: Tuned) -> tuple[float | None, float | None]:
    """Before and after: measured where either was, or else estimated."""
    if each.microseconds or each.default_microseconds:
        return each.default_microseconds, each.microseconds
    return each.default_estimated_microseconds, each.estimated_microseconds


def _weight(each: Tuned) -> float:
    return each.calls * max(time or 0 for time in _times(each))


def tuning_text(tuning: TuningResult, *, everything: bool = False) -> str:
    ordered = sorted(tuning.dispatches, key=lambda each: (each.action is not Action.FAILED, -_weight(each)))
    least = TRIVIAL * sum(each.calls * (_times(each)[1] or 0) for each in ordered)
    shown = [
        each
        for each in ordered
        if everything or each.action is not Action.KEPT or not 0 < _weight(each) < least
    ]
    rows = []
    for name, each in zip(short_names([each.name for each in shown]), shown, strict=True):
        mark = "" if each.microseconds or each.default_microseconds else "~"
        times = [time and mark + duration(time) for time in _times(each)]
        rows.append(
            [name, short_op(each.op), each.calls, *(time or "" for time in times), each.action, each.reason]
        )
    lines = [fitted(rows, HEADERS, right=(2, 3, 4))]
    if hidden := len(ordered) - len(shown):
        lines.append(
            wrapped(f"and {hidden:,} kept with under {TRIVIAL:.1%} of the time each; --all shows them")
        )
    counts = Counter(each.action for each in ordered)
    totals = [
        ", ".join(f"{counts[action]:,} {action}" for action in Action if counts[action]),
        *_totals(ordered),
    ]
    advice = {
        each.advice: name
        for name, each in zip(short_names([each.name for each in ordered]), ordered, strict=True)
    }
    notes = [f"help: in {name}, {text}" for text, name in advice.items() if text] + [
        f"note: {n}" for n in tuning.notes
    ]
    how = "The compiler confirms that the spec applies. " * tuning.confirmed + "To compile with it:"
    blocks = [
        lines,
        map(wrapped, totals),
        map(wrapped, notes),
        [wrapped(how), f"  {shlex.join(tuning.command)}"],
    ]
    return "\n\n".join(filter(None, map("\n".join, blocks)))


def _totals(dispatches: Sequence[Tuned]) -> Iterator[str]:
    """A config that does not work has no time, so the gain is over the other dispatches."""
    pairs = [(each.calls, *_times(each)) for each in dispatches]
    both = [(calls * before, calls * after) for calls, before, after in pairs if before and after]
    before, after = sum(pair[0] for pair in both), sum(pair[1] for pair in both)
    whole = sum(calls * (time or 0) for calls, _, time in pairs)
    estimated = any(not each.microseconds and each.estimated_microseconds for each in dispatches)
    if whole:
        yield f"total: {duration(whole)} for one pass" + ", with estimates (~) in it" * estimated
    if before > after:
        scope = "" if len(both) == len(pairs) else f"over the {len(both):,} dispatches with both times, "
        yield (
            f"{scope}{duration(before)} before and {duration(after)} after: {before / after:.2f} times faster"
        )
