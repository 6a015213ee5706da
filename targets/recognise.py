"""Which device a description speaks of, and what is known of that device beyond the description."""

from typing import Any

import attrs

from .catalog import device_data, entry, vendor_data
from .target import Target

LIMITS = ("max_shared_memory_bytes", "max_invocations", "max_workgroup_size", "max_workgroup_counts")


def with_real_limits(target: Target) -> Target:
    """Lower each limit to what the vendor's driver or the architecture really has, and note why."""
    known = entry(target.architecture or "")
    corrections = [
        *vendor_data().get(target.vendor or "", {}).get("real", ()),
        *(device_data(known.file).get("real", ()) if known else ()),
    ]
    for real in corrections:
        if real["api"] != target.api:
            continue
        lowered = {key: _least(getattr(target, key), real[key]) for key in LIMITS if key in real}
        if any(getattr(target, key) != limit for key, limit in lowered.items()):
            target = attrs.evolve(target, **lowered, notes=(*target.notes, real["reason"]))
    return target


def _least(stated: Any, real: Any) -> Any:
    return tuple(map(min, stated, real)) if isinstance(stated, tuple) else min(stated, real)
