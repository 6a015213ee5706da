"""The real GPUs that tilesat knows, from architectures.toml and products.csv.

Each product has its published peak figures, under the names of `Speeds`. Its `model` is a pattern for the
whole of a driver's name for it, less the brands, and with spaces for hyphens. `typical_of` lists the
architectures and vendors for which it stands in where a device has no speeds.
"""

import csv
import json
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import attrs

from .device import Device, Speeds

# These two are the same on every compute capability.
CUDA_LOCAL_MEMORY_BYTES = 512 * 2**10  # for one thread
CUDA_CONSTANT_MEMORY_BYTES = 64 * 2**10

_HERE = Path(__file__).parent
# The parts of a driver's name for a GPU that do not tell one product from another.
_BRANDING = r"(?i)\(.*?\)|\b(NVIDIA|GeForce|Tesla|AMD|Radeon|Instinct|Graphics)\b|™"
_SMALL = Speeds(
    compute_units=8,
    clock_mhz=800,
    memory_gb_per_s=50,
    vector_tflops=1.6,
    matrix_tflops=3.2,
    cache_mib=1,
    source="Round figures for a phone's or a laptop's GPU; they describe no product",
)


@cache
def _architectures() -> dict[str, Any]:
    return tomllib.loads((_HERE / "architectures.toml").read_text(encoding="utf-8"))


@cache
def _products() -> dict[str, dict[str, str]]:
    rows = csv.DictReader((_HERE / "products.csv").read_text(encoding="utf-8").splitlines())
    return {row["product"]: row for row in rows}


def _typical(of: str | None) -> str | None:
    return next((name for name, row in _products().items() if of in row["typical_of"].split()), None)


def architecture_names() -> list[str]:
    return [name for key, row in _architectures().items() for name in (key, *row.get("also", ()))]


def product_architectures() -> dict[str, str]:
    """The architecture of each product, by the product's name."""
    return {name: row["architecture"] for name, row in _products().items()}


def architecture_device(architecture: str | None, vendor: str | None = None) -> Device:
    """A device without speeds. An unknown architecture gets the figures of the vendor's typical product."""
    for key, row in _architectures().items():
        if architecture in (key, *row.get("also", ())):
            base = architecture_device(row["like"]) if "like" in row else Device()
            figures = {name: value for name, value in row.items() if name not in ("like", "also")}
            return attrs.evolve(base, architecture=architecture, **figures)
    if typical := _typical(vendor):
        return attrs.evolve(product_device(typical), architecture=None, product=None, speeds=None)
    return Device(vendor=vendor)


def product_device(product: str) -> Device:
    row = _products()[product]
    numbers = (field.name for field in attrs.fields(Speeds) if field.name != "source")
    speeds = Speeds(**{key: json.loads(row[key]) for key in numbers}, source=row["source"])
    return attrs.evolve(architecture_device(row["architecture"]), product=product, speeds=speeds)


def product_called(model: str) -> str | None:
    """The product that a driver reports under this name, such as "NVIDIA H100 80GB HBM3".

    The whole name must match, since one more word or digit makes another product: RTX 4090 Laptop, RTX A1000.
    """
    bare = " ".join(re.sub(_BRANDING, " ", model).replace("-", " ").split())
    products = _products().items()
    return next((name for name, row in products if re.fullmatch(row["model"], bare, re.IGNORECASE)), None)


def speeds_or_typical(device: Device) -> tuple[str | None, Speeds]:
    """The device's own speeds or, with the name of the product that stands in, those of a typical one."""
    if device.speeds:
        return None, device.speeds
    name = _typical(device.architecture) or _typical(device.vendor)
    return name or "small", (product_device(name).speeds if name else None) or _SMALL
