"""What `verify`, `explain` and `tune` return: results that can show themselves."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic, TypeVar, overload

import attrs

from .encodings.verdict import Verdict, worst
from .results import Explained, Verified
from .tunings import TuningResult


@attrs.frozen(kw_only=True)
class Verification(Verified):
    """The verdict on one op's config."""

    def __str__(self) -> str:
        return str(Report((self,)))


@attrs.frozen(kw_only=True)
class Explanation(Explained, Verification):
    """A verdict with its causes. Without a whole config, `valid` means that valid configs exist."""


R = TypeVar("R", bound=Verification)


@attrs.frozen
class Report(Sequence[R], Generic[R]):
    """A result per op. It is true only if every one is valid."""

    results: tuple[R, ...]

    @property
    def verdict(self) -> Verdict:
        return worst(result.verdict for result in self.results)

    def __bool__(self) -> bool:
        return self.verdict is Verdict.VALID

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[R]:
        return iter(self.results)

    @overload
    def __getitem__(self, index: int) -> R: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[R]: ...
    def __getitem__(self, index: int | slice) -> R | Sequence[R]:
        return self.results[index]

    def __str__(self) -> str:
        from .render.text import report_text

        return report_text(self.results)

    def to_records(self) -> list[dict[str, Any]]:
        """The lines of --format jsonl."""
        from .render.records import record

        return [record(result) for result in self.results]

    def _repr_html_(self) -> str:
        from .render.html import report_html

        return report_html(self.results)


@attrs.frozen(kw_only=True)
class Tuning(TuningResult):
    """What `tune` returns. It is true unless a dispatch has failed."""

    def __str__(self) -> str:
        from .render.tuning import tuning_text

        return tuning_text(self)
