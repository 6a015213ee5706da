"""Verify, enumerate, explain and tune GPU tiling configs. docs/python.md describes each name."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .encodings.verdict import Verdict, Violation
    from .estimates.estimator import Estimate
    from .reports import Explanation, Report, Tuning, Verification
    from .request.inputs import Input, from_z3, load, loads
    from .request.options import load_target
    from .results import Change, Core, Nearest, Remedy, Survey
    from .solver.errors import TilesatError, UndecidedError, UnsupportedError
    from .solver.problem import Gain, Kind
    from .targets.target import Target
    from .tuning.steps import tune
    from .tunings import Action, Tuned
    from .verbs.crosschecking import cross_check
    from .verbs.enumerating import Configuration, Space, enumerate_space
    from .verbs.explaining import explain
    from .verbs.plots import plot_rules, plot_shared_memory, plot_tiles
    from .verbs.specs import merge_specs, write_spec
    from .verbs.verifying import verify

__all__ = [
    "Action",
    "Change",
    "Configuration",
    "Core",
    "Estimate",
    "Explanation",
    "Gain",
    "Input",
    "Kind",
    "Nearest",
    "Remedy",
    "Report",
    "Space",
    "Survey",
    "Target",
    "TilesatError",
    "Tuned",
    "Tuning",
    "UndecidedError",
    "UnsupportedError",
    "Verdict",
    "Verification",
    "Violation",
    "cross_check",
    "enumerate_space",
    "explain",
    "from_z3",
    "load",
    "load_target",
    "loads",
    "merge_specs",
    "plot_rules",
    "plot_shared_memory",
    "plot_tiles",
    "tune",
    "verify",
    "write_spec",
]

# A name is loaded when it is first used, so that the command starts without z3 and NumPy.
_HOMES = {
    ".encodings.verdict": "Verdict Violation",
    ".estimates.estimator": "Estimate",
    ".reports": "Explanation Report Tuning Verification",
    ".request.inputs": "Input from_z3 load loads",
    ".request.options": "load_target",
    ".results": "Change Core Nearest Remedy Survey",
    ".solver.errors": "TilesatError UndecidedError UnsupportedError",
    ".solver.problem": "Gain Kind",
    ".targets.target": "Target",
    ".tuning.steps": "tune",
    ".tunings": "Action Tuned",
    ".verbs.specs": "merge_specs write_spec",
    ".verbs.crosschecking": "cross_check",
    ".verbs.enumerating": "Configuration Space enumerate_space",
    ".verbs.explaining": "explain",
    ".verbs.plots": "plot_rules plot_shared_memory plot_tiles",
    ".verbs.verifying": "verify",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names.split():
                globals()[name] = getattr(import_module(module, __name__), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
