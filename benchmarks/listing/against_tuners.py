"""tilesat beside the tuners' libraries and plain loops, on the real-world spaces of:

F.-J. Willemsen and others' paper on search-space construction, github.com/fjwillemsen/kernel_tuner_paper.
"""

import json
import runpy
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from timing import Timing, require_same_set, show, timed

import tilesat

LOOPS = "Loops"


def paper_spaces(checkout: Path, limit: float) -> None:
    import peers

    listers = {
        "Kernel Tuner": peers.kernel_tuner,
        "python-constraint2": peers.python_constraint,
        "pyATF": peers.pyatf,
        "CP-SAT": peers.cp_sat,
        LOOPS: peers.nested_loops,
    }
    rows, totals = [], {"ours": 0.0, "best": 0.0, LOOPS: 0.0}
    for name, parameters, conditions in _spaces(checkout):
        ours = timed(partial(_by_tilesat, t1_text(parameters, conditions)), limit)
        theirs = {
            peer: timed(partial(lister, parameters, conditions), limit, partial(peers.as_rows, parameters))
            for peer, lister in listers.items()
        }
        require_same_set(name, ours, theirs)
        best = min((t for peer, t in theirs.items() if peer != LOOPS), key=lambda timing: timing.seconds)
        ratios = [f"{peer.at_least}{peer.seconds / ours.seconds:,.1f}" for peer in (best, theirs[LOOPS])]
        rows.append([name, f"{ours.configs:,}", ours, *theirs.values(), *ratios])
        for key, timing in (("ours", ours), ("best", best), (LOOPS, theirs[LOOPS])):
            totals[key] += timing.seconds
    ours, best, loops = (Timing(seconds, 0) for seconds in totals.values())
    ratios = [f"{peer.seconds / ours.seconds:,.1f}" for peer in (best, loops)]
    rows.append(["total", "", ours, *[""] * (len(listers) - 1), loops, *ratios])
    show(["Space", "Configs", "tilesat", *listers, "Best library / tilesat", "Loops / tilesat"], rows)
    print(f"\nTimes are in ms. The best library on each space takes {best} in total.")


def t1_text(parameters: dict[str, list[int]], conditions: list[str]) -> str:
    space = {
        "TuningParameters": [{"Name": n, "Type": "int", "Values": str(v)} for n, v in parameters.items()],
        "Conditions": [{"Expression": condition} for condition in conditions],
    }
    return json.dumps({"ConfigurationSpace": space})


def _by_tilesat(text: str) -> object:
    return tilesat.enumerate_space(tilesat.loads(text)).to_numpy()


def _spaces(checkout: Path) -> Iterator[tuple[str, dict[str, list[int]], list[str]]]:
    """The eight that the paper's own test_searchspace.py compares."""
    provider = runpy.run_path(str(checkout / "searchspaces_provider.py"))
    makers = {name: provider[name] for name in ("dedispersion", "expdist", "hotspot", "gemm", "microhh")}
    makers |= {f"PRL {size}x{size}": partial(provider["atf_PRL"], size) for size in (2, 4, 8)}
    for name, make in makers.items():
        parameters, conditions, *_ = make()
        yield name, {parameter: list(values) for parameter, values in parameters.items()}, conditions
