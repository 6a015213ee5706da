"""MLIR text with its name: places in it, errors that point at them, and running a grammar over it."""

from __future__ import annotations

import re
from bisect import bisect
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ....solver.errors import TilesatError

if TYPE_CHECKING:
    from lark import Token

MAX_NESTING = 100

_BRACKETS = {
    **dict.fromkeys(("LBRACE", "DICTIONARY"), "{}"),
    **{"LPAR": "()", "LSQB": "[]", "LESS": "<>"},
}
_CLOSERS = frozenset({"RBRACE", "RPAR", "RSQB", "MORE"})
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
# Strings come first, since they may hold "//". {-# ... #-} holds a file's resource blobs.
_IGNORED = re.compile(rf'{_STRING[:-1]}"?|//[^\r\n]*+|\ufeff|\{{-#(?:{_STRING}|[^"#]++|#(?!-\}}))*+(#-\}})?')
_SPLIT = re.compile(r"// -----(?:\s*|//.*)")


class Span(NamedTuple):
    """Offsets into the text."""

    start: int
    end: int


class Source:
    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.text = text
        self.splits: list[int] = []  # where each "// -----" stands
        # The text with spaces for all that means nothing, so that offsets hold for both.
        self.code = _IGNORED.sub(self._blank, text)
        if (at := self.code.find("\0")) >= 0:
            raise self.error(at, "a NUL character: the file is binary, or must be saved again as UTF-8")

    def _blank(self, match: re.Match[str]) -> str:
        found = match[0]
        if found.startswith('"'):
            return found
        if found.startswith("{") and not match[1]:
            raise self.error(match.start(), "the resources that start here never end: is the file cut short?")
        if _SPLIT.fullmatch(found):
            self.splits.append(match.start())
        return " " * len(found)

    def __getitem__(self, span: Span) -> str:
        return self.code[span.start : span.end]

    def quote(self, span: Span) -> str:
        """The start of what stands there, on one line, for a message."""
        shown = " ".join(self.code[span.start : min(span.end, span.start + 200)].split())
        return repr(shown if len(shown) <= 60 else shown[:57] + "...")

    def place(self, offset: int) -> str:
        line = max(1, bisect(self._line_starts, offset))
        return f"{line}:{max(0, offset - self._line_starts[line - 1]) + 1}"

    @cached_property
    def _line_starts(self) -> list[int]:
        return [
            int(self.text.startswith("\ufeff")),
            *(end.end() for end in re.finditer(r"\r\n?|\n", self.text)),
        ]

    def error(self, offset: int, cause: str) -> TilesatError:
        return TilesatError(f"{self.name}:{self.place(offset)}: {cause}")

    def parse(self, grammar: str, builder: type, code: str, offset: int = 0) -> Any:
        """What `builder` makes of `code`, which stands at `offset`. Its methods are the grammar's rules."""
        from lark import UnexpectedCharacters, UnexpectedToken

        from . import grammars

        parser = grammars.parser(grammar, builder).parse_interactive(code)
        opened: list[Token] = []
        token: Any
        try:
            for token in parser.iter_parse():
                token.start_pos += offset
                token.end_pos += offset
                if token.type in _BRACKETS:
                    opened.append(token)
                    if len(opened) > MAX_NESTING:
                        raise self.error(token.start_pos, f"brackets nest past the limit of {MAX_NESTING}")
                elif token.type in _CLOSERS:
                    self._close(opened, token)
            if opened:
                end = offset + len(code.rstrip())
                raise self.error(end, f"the text ends, but {self._opener(opened)} is open: is it cut short?")
            return parser.feed_eof()
        except UnexpectedCharacters as error:
            raise self.error(offset + (error.pos_in_stream or 0), _stray(error.char)) from None
        except UnexpectedToken as error:
            if error.token.type == "$END":
                raise self.error(
                    offset + len(code.rstrip()), "the text ends early: is it cut short?"
                ) from None
            span = span_of(error.token)
            wanted = ": an op or an alias must start here" if "NAME" in error.expected else ""
            raise self.error(span.start, f"unexpected {self.quote(span)}{wanted}") from None

    def _close(self, opened: list[Token], token: Token) -> None:
        if not opened:
            raise self.error(span_of(token).start, f"this '{token}' closes nothing")
        wanted = _BRACKETS[opened[-1].type][1]
        if token != wanted:
            cause = f"expected '{wanted}' to close {self._opener(opened)}, found '{token}'"
            raise self.error(span_of(token).start, cause)
        opened.pop()

    def _opener(self, opened: list[Token]) -> str:
        return f"the '{opened[-1][-1]}' at {self.place(span_of(opened[-1]).end - 1)}"


def span_of(token: Any) -> Span:
    return Span(token.start_pos, token.end_pos)


def _stray(character: str) -> str:
    if character == '"':
        return "this string does not end on its line"
    return f"unexpected character {character!r}"
