"""Results as the dictionaries of --format json and jsonl."""

from typing import Any

import attrs

from ..results import Verified


def record(result: Verified) -> dict[str, Any]:
    return attrs.asdict(
        result,
        filter=lambda field, _: not field.name.startswith("_"),
        value_serializer=lambda _, __, value: list(value) if isinstance(value, tuple) else value,
    )
