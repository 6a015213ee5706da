"""What the physics misses, learned from timings by a few small networks. See scripts/fit_estimates.py."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from operator import mul
from pathlib import Path
from typing import Any

from .physics import Maths, Numbers, Physics
from .work import Work

FITTED = Path(__file__).with_name("fitted.json")
COUNTS = (
    *("workgroups", "threads", "busy_threads", "steps", "registers_per_thread", "shared_memory_bytes"),
    *("matrices", "products", "sums", "sharers", "loads", "load_lines", "step_bytes", "copies"),
    *(
        "shared_reads",
        "shared_lines",
        "stores",
        "store_lines",
        "rows",
        "columns",
        "share_rows",
        "share_columns",
        "depth",
    ),
)
TRAITS = (
    *("vectorized", "lhs_staged", "rhs_staged", "staged_result", "row_padding", "stages", "store_stage"),
    *("scalar_copies", "distributes_vectors", "gathers", "masked", "padding_waste"),
    *("sums_in_memory", "private_sums", "plain_loops", "uneven_copies"),
)
# A network changes the physics' time by at most e to this power, either way.
REACH = 2.5
# Where the networks disagree, they have seen nothing like the config. This much of their spread is added, so
# that the head of a list is not made of their blind spots.
CAUTION = 0.5


@cache
def fitted() -> Mapping[str, Any]:
    return dict(json.loads(FITTED.read_bytes()))


def features(m: Mapping[str, Numbers], work: Work, found: Physics, api: str, xp: Maths) -> list[Numbers]:
    total = found.microseconds
    return [
        *(xp.log(m[name] + 1) for name in COUNTS),
        *(m[name] for name in TRAITS),
        *(part / total for part in found.parts.values()),
        *(xp.log(each + 1) for each in (total, found.resident, found.concurrent, found.waves, found.spilled)),
        xp.log(found.concurrent * m["threads"]),
        xp.log(xp.maximum(m["repeats"], 1)),
        math.log(work.footprint_bytes + 1),
        *(
            math.log(each + 1)
            for each in (work.input_bits, work.result_bits, work.ops_per_product, work.ops_per_sum)
        ),
        *work.traits,
        float(api == "vulkan"),
    ]


def correction(inputs: Sequence[float]) -> tuple[float, float]:
    """The logarithms of two factors for one config: a cautious one, and one with the spread taken off."""
    outputs = []
    for network in fitted()["networks"]:
        layer = inputs
        for weights, biases in network:
            sums = [sum(map(mul, row, layer)) + bias for row, bias in zip(weights, biases, strict=True)]
            layer = [max(each, 0.0) for each in sums]
        outputs.append(REACH * math.tanh(sums[0] / REACH))
    mean = sum(outputs) / len(outputs)
    spread = math.sqrt(sum((each - mean) ** 2 for each in outputs) / len(outputs))
    return mean + CAUTION * spread, mean - spread


def corrections(inputs: Sequence[Numbers], rows: int, networks: Sequence[Any]) -> Numbers:
    """The cautious `correction`, for columns. It is as precise as the arrays of the networks."""
    import numpy as np

    # Inputs that are the same in every row go into the first layer's biases.
    varying = [at for at, column in enumerate(inputs) if np.size(column) > 1]
    dtype = networks[0][0][0].dtype
    constants = np.array([0 if np.size(column) > 1 else np.ravel(column)[0] for column in inputs], dtype)
    table = np.ones((len(varying) + 1, rows), dtype)
    for row, at in zip(table, varying, strict=False):
        row[:] = inputs[at]
    outputs = []
    for (first, offsets), *others in networks:
        layer = np.column_stack([first[:, varying], offsets + first @ constants]) @ table
        for weights, biases in others:
            layer = weights @ np.maximum(layer, 0, out=layer)
            layer += biases[:, None]
        outputs.append(REACH * np.tanh(layer[0] / REACH))
    return np.mean(outputs, axis=0) + CAUTION * np.std(outputs, axis=0)


@cache
def network_arrays(dtype: str) -> Sequence[Any]:
    import numpy as np

    return [
        [[np.array(each, dtype) for each in layer] for layer in network] for network in fitted()["networks"]
    ]
