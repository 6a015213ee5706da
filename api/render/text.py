"""Results as a compiler would print them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import click

from ..encodings.verdict import Verdict, Violation
from ..results import Core, Explained, Nearest, Survey, Verified
from ..solver.problem import Gain, Kind, Value
from .excerpt import excerpt, spans
from .tables import table

COLOURS = {"error": "red", "warning": "yellow", "unsupported": "magenta", "unknown": "magenta"}
MOST_VALUES = 16
MOST_PLACES = 3


def report_text(results: Sequence[Verified], *, colour: bool = False) -> str:
    blocks = ["\n".join(block) for result in results for block in _blocks(result)]
    blocks += ["\n".join(block) for block in _reasons(results)]
    if len(results) == 1:
        blocks.append(_verdict_line(results[0]))
    else:
        counts = Counter(result.verdict for result in results)
        blocks.append(table(summary_rows(results), SUMMARY))
        blocks.append(", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Verdict if counts[verdict]))
    text = "\n\n".join(blocks)
    return text if colour else click.unstyle(text)


SUMMARY = ("source", "op", "pipeline", "verdict", "shared memory", "broken rules")


def summary_rows(results: Iterable[Verified]) -> Iterator[list[object]]:
    for result in results:
        broken = ", ".join(dict.fromkeys(violation.rule for violation in result.violations))
        memory = f"{result.shared_memory_bytes:,} B" if result.knobs and result.pipeline else ""
        source = f"{result.source}:{result.line}" if result.line else result.source
        yield [source, result.name or "", result.pipeline or "", str(result.verdict), memory, broken]


def _verdict_line(result: Verified) -> str:
    subject = f"{result.source} @{result.name}" if result.name else result.source
    details = [" on ".join(filter(None, [result.pipeline, ", ".join(result.targets)]))]
    verdict = str(result.verdict)
    if isinstance(result, Explained) and result.spaces:
        count = sum(survey.count or 0 for survey in result.spaces)
        if result.verdict in (Verdict.VALID, Verdict.INVALID):
            verdict = f"{count or 'no':{',' if count else ''}} valid config{'s' * (count > 1)}"
            verdict += f" with {_assignments(result.knobs.items())}" if result.knobs else ""
    elif result.knobs and result.pipeline:
        details.append(f"{result.shared_memory_bytes:,} B of shared memory")
    return f"{subject}: {verdict}" + (f" ({'; '.join(filter(None, details))})" if any(details) else "")


def _blocks(result: Verified) -> Iterator[list[str]]:
    if isinstance(result, Explained):
        yield from _explanation(result)
    else:
        yield from (_diagnostic(result, _level(violation), violation) for violation in result.violations)
        yield from ([f"note: {note}"] for note in result.notes)
    yield from (_diagnostic(result, "warning", warning) for warning in result.warnings)


def _reasons(results: Iterable[Verified]) -> Iterator[list[str]]:
    """Why results are unsupported or unknown. A dump has hundreds of dispatches, for a few reasons."""
    alike: dict[tuple[str, str], list[Verified]] = {}
    for result in results:
        if result.reason and not result.violations:
            alike.setdefault((str(result.verdict), result.reason), []).append(result)
    for (verdict, reason), same in alike.items():
        places = [line for result in same[:MOST_PLACES] for line in _location(result, ())]
        more = [_note(f"and {len(same) - MOST_PLACES:,} more")] * (len(same) > MOST_PLACES)
        yield [_headline(verdict, None, reason), *places, *more]


def _level(violation: Violation) -> str:
    return "unsupported" if violation.kind is Kind.SCOPE else "error"


def _headline(level: str, rule: str | None, message: str) -> str:
    label = click.style(f"{level}[{rule}]" if rule else level, fg=COLOURS[level], bold=True)
    return label + click.style(f": {message}", bold=True)


def _diagnostic(
    result: Verified, level: str, violation: Violation, knobs: Iterable[str] | None = None
) -> list[str]:
    return [
        _headline(level, violation.rule, violation.message),
        *_location(result, violation.knobs if knobs is None else knobs, COLOURS[level]),
        *map(_note, violation.notes),
    ]


def _location(result: Verified, knobs: Iterable[str], colour: str | None = None) -> list[str]:
    site = result._site
    marked = spans(site, knobs)
    if not marked:
        return [f" --> {result.source}"]
    line, column = site.input.position(marked[0][0])
    rows = list(excerpt(site, marked)) if colour else []
    gutter = " " * len(str(rows[-1][0] if rows else 1))
    which = f" @{result.name}" if site.input.subjects[1:2] else ""
    lines = [f"{gutter}--> {result.source}:{line}:{column}{which}", *[f"{gutter} |"] * bool(rows)]
    for number, text, carets in rows:
        lines += [
            f"{number:>{len(gutter)}} | {text}",
            f"{gutter} | {click.style(carets, fg=colour, bold=True)}",
        ]
    return lines


def _note(text: str) -> str:
    return f"  = {text}"


def _explanation(result: Explained) -> Iterator[list[str]]:
    causes: dict[object, list[Core]] = {}
    for core in result.cores:
        causes.setdefault(tuple((v.rule, v.message, v.notes) for v in core.violations), []).append(core)
    blocks = [_cause(result, cores) for cores in causes.values()]
    told = {rule for core in result.cores for rule in core.rules}
    closing = []
    if rest := dict.fromkeys(v.rule for v in result.violations if v.rule not in told):
        closing.append(f"also broken, as a consequence: {', '.join(rest)}")
    closing += [f"help: {remedy.message}" for remedy in result.remedies]
    closing += [f"note: {note}" for note in result.notes]
    if result.nearest:
        closing += _nearest(result, result.nearest)
    if blocks:
        blocks[-1] += map(_note, closing)
    yield from blocks
    for survey in result.spaces:
        yield from _survey(survey)
    if closing and not blocks:
        yield closing


def _cause(result: Explained, cores: list[Core]) -> list[str]:
    """One cause. It has several cores if any of several values is enough, or several pipelines share it."""
    first = cores[0]
    named = list(dict.fromkeys(core.pipeline or "" for core in cores))
    pipelines = "every pipeline" if 1 < len(named) == len(result.spaces) else " or ".join(named)
    under = f" of {pipelines}" if pipelines else ""
    if len(first.violations) == 1:
        blamed = [name for core in cores for name in core.values]
        lines = _diagnostic(result, _level(first.violations[0]), first.violations[0], blamed)
    else:
        lines = [
            _headline("error", None, f"these rules{under} cannot hold together"),
            *_location(result, ()),
            *dict.fromkeys(_note(f"{violation.rule}: {violation.message}") for violation in first.violations),
        ]
        under = ""
    for core in cores:
        # The message has the shape's numbers, so a whole config's core names only what can be changed.
        shown = core.knobs if result.violations and core.knobs else core.values
        given = f", given {_assignments((name, core.values[name]) for name in shown)}" if shown else ""
        label = "core" if result.pipeline else f"core{under}"
        line = _note(f"{label}: {', '.join(core.rules)}{given}{'' if core.minimal else ' (not minimal)'}")
        lines += [line] * (line not in lines)
    return lines


def _nearest(result: Explained, nearest: Nearest) -> list[str]:
    changes = ", ".join(
        f"{c.knob} = {value_text(c.new)}"
        if c.old is None
        else f"{c.knob} {value_text(c.old)} -> {value_text(c.new)}"
        for c in nearest.changes
    )
    label = "a completion" if result.verdict is Verdict.VALID else "nearest valid"
    label += f", under {nearest.pipeline}" if nearest.pipeline != result.pipeline else ""
    memory = f" ({nearest.shared_memory_bytes:,} B)" if nearest.shared_memory_bytes else ""
    return [f"{label}: {changes or 'the same knobs'}{memory}", *filter(None, [nearest.compilation_info])]


def _survey(survey: Survey) -> Iterator[list[str]]:
    if survey.without or survey.values:
        count = "an unknown number of" if survey.count is None else f"{survey.count:,}"
        yield [click.style(f"{survey.pipeline or 'The space'}: {count} configs", bold=True)]
    if rows := without_rows(survey):
        yield [table(rows, WITHOUT, right=(1,))]
    if survey.values:
        yield [table(values_rows(survey), VALUES)]


WITHOUT = ("rule", "more configs without it")
VALUES = ("knob", "values that survive")


def without_rows(survey: Survey) -> list[list[object]]:
    """The rules that alone keep some config out, strictest first."""
    ranked = sorted(survey.without, key=lambda gain: (not gain.endless, -gain.configs))
    return [[gain.rule, _gained(gain)] for gain in ranked if gain.configs or not gain.exact]


def _gained(gain: Gain) -> str:
    if gain.configs:
        return f"{gain.configs:,}" + " or more" * (not gain.exact)
    return "no end" if gain.endless else "not counted"


def values_rows(survey: Survey) -> Iterator[list[object]]:
    for knob, values in survey.values.items():
        words = [value_text(value) for value in values]
        if len(words) > MOST_VALUES:
            words[MOST_VALUES - 2 : -1] = [f"... ({len(words) - MOST_VALUES + 1:,} more)"]
        yield [knob, ", ".join(words)]


def value_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _assignments(values: Iterable[tuple[str, Value]]) -> str:
    return ", ".join(f"{name} = {value_text(value)}" for name, value in values)
