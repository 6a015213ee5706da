"""A space as a pandas data frame."""

from collections.abc import Sequence

import pandas as pd

from ..request.models import Model
from ..solver.listing.memory import require_memory
from ..solver.listing.space import Space


def frame(parts: Sequence[tuple[Model, Space]]) -> pd.DataFrame:
    require_memory(sum(part.count for _, part in parts), 2 * max(len(part.names) for _, part in parts))
    frames = []
    for model, part in parts:
        rows = [pd.DataFrame(chunk) for chunk in part.chunks()] or [pd.DataFrame(columns=list(part.names))]
        table = pd.concat(rows, ignore_index=True)
        if model.pipeline:
            table.insert(0, "pipeline", model.pipeline)
        frames.append(table.assign(**{name: part.measure(name) for name in model.problem.measures}))
    # Nullable columns keep a knob whole where another pipeline lacks it.
    return (
        pd.concat([table.convert_dtypes() for table in frames], ignore_index=True)
        if frames[1:]
        else frames[0]
    )
