"""Nearest valid configs, put back into MLIR."""

from collections.abc import Iterable, Iterator, Sequence

from .encodings.config import Config
from .encodings.verdict import Verdict
from .inputs import Input, Subject
from .results import Explanation
from .solver.errors import TilesatError

SPLIT = "\n// -----\n\n"


def fixed_text(loaded: Input, results: Iterable[Explanation]) -> str:
    """The file with each invalid config replaced, and every other byte kept."""
    from .formats.mlir.rewrite import replace_configs

    if loaded.document is None:
        raise TilesatError(f"{loaded.source}: only an MLIR file can be fixed")
    places = {entry: at for at, entry in enumerate(loaded.document.entries)}
    invalid = (result for result in results if result.verdict is Verdict.INVALID)
    repairs = {places[s.entry]: config for s, config in _repairs(invalid) if s.entry and s.config}
    return replace_configs(loaded.document, repairs)


def repairs_text(results: Iterable[Explanation], form: str) -> str:
    repairs = list(_repairs(results))
    if form == "spec":
        return spec_text(repairs) if repairs else ""
    return "".join(modules(repairs))


def spec_text(configured: Sequence[tuple[Subject, Config]]) -> str:
    from .formats.mlir.spec import write_spec

    return write_spec([(about, config) for s, config in configured if (about := s.entry or s.op)])


def modules(configured: Iterable[tuple[Subject, Config]]) -> Iterator[str]:
    """A function per config, each fit for iree-compile, between MLIR's split markers."""
    from .formats.mlir.module import module_text

    for at, (subject, config) in enumerate(configured):
        if subject.op:
            yield SPLIT * bool(at) + module_text(subject.op, config)


def _repairs(results: Iterable[Explanation]) -> Iterator[tuple[Subject, Config]]:
    for result in results:
        if result.nearest and result.nearest._config:
            yield result._site.subject, result.nearest._config
