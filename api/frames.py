"""A space as a pandas data frame."""

from collections.abc import Sequence

import pandas as pd

from .models import Model
from .solver.check import check
from .solver.memory import require_memory
from .solver.space import Space


def frame(parts: Sequence[tuple[Model, Space]]) -> pd.DataFrame:
    require_memory(sum(part.count for _, part in parts), 2 * max(len(part.names) for _, part in parts))
    frames = []
    for model, part in parts:
        rows = [pd.DataFrame(chunk) for chunk in part.chunks()] or [pd.DataFrame(columns=list(part.names))]
        table = pd.concat(rows, ignore_index=True)
        frames.append(table)
    return pd.concat(frames, ignore_index=True)
