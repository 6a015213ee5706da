"""The parsers of the grammars in this folder.

Lark takes longer to build one than tilesat takes to check a config, so each grammar comes with its LALR
tables, as JSON. They are used only with the grammar and the release of Lark that they were made from.
After a change to a grammar, `python -m tilesat.formats.mlir.syntax.grammars` writes them again.
"""

import json
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import lark

FOLDER = Path(__file__).parent


@cache
def parser(name: str, builder: type) -> lark.Lark:
    """`builder` has a method for each rule. A parser keeps no state between runs, so threads share it."""
    tables = stored_tables(name)
    if tables["lark"] != lark.__version__ or tables["grammar"] != digest(name):
        return build(name, builder())
    tables["data"]["options"]["transformer"] = builder()
    return lark.Lark.load(tables)


def build(name: str, transformer: Any = None) -> lark.Lark:
    return lark.Lark(
        _grammar(name), parser="lalr", lexer="basic", transformer=transformer, maybe_placeholders=False
    )


def digest(name: str) -> str:
    return sha256(_grammar(name).encode()).hexdigest()


def stored_tables(name: str) -> Any:
    def numbered(pairs: list[tuple[str, Any]]) -> dict[str | int, Any]:
        return {int(key) if key.isdecimal() else key: value for key, value in pairs}

    return json.loads((FOLDER / f"{name}.json").read_bytes(), object_pairs_hook=numbered)


def store_tables(name: str) -> None:
    data, memo = build(name).memo_serialize([lark.lexer.TerminalDef, lark.grammar.Rule])
    tables = {"lark": lark.__version__, "grammar": digest(name), "data": data, "memo": memo}
    (FOLDER / f"{name}.json").write_text(json.dumps(tables, separators=(",", ":")) + "\n")


def _grammar(name: str) -> str:
    return (FOLDER / f"{name}.lark").read_text(encoding="utf-8")


if __name__ == "__main__":
    for path in FOLDER.glob("*.lark"):
        store_tables(path.stem)
