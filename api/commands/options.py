"""The arguments that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def _settings(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for text in given:
        knob, _, value = (part.strip() for part in text.partition("="))
        if not knob or not value:
            raise click.BadParameter(f"{text!r} is not KNOB=VALUE")
        if settings.setdefault(knob, value) != value:
            raise click.BadParameter(f"{knob} is set to both {settings[knob]} and {value}")
    return settings


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


device_options = _together(
    click.option("--device", metavar="NAME", help="Which device or profile, in a file that holds several."),
    click.option(
        "--subgroup-size",
        type=int,
        metavar="N",
        help="The device's subgroup size, where the target has none.",
    ),
)

# Their values are the keyword arguments of api.request.Request.of.
request_options = _together(
    click.option(
        "--target",
        multiple=True,
        metavar="TARGET",
        help="ampere@vulkan, gfx942@hip, a triple or a file, over the input's own. Repeated: valid on all.",
    ),
    device_options,
    click.option("--pipeline", metavar="NAME", help="IREE's name for it, such as BaseVectorize."),
    click.option(
        "--set", "knobs", multiple=True, metavar="KNOB=VALUE", callback=_settings, help="Give or pin a knob."
    ),
    click.option("--where", multiple=True, metavar="CONDITION", help="A rule of your own: 'tile_m >= 64'."),
    click.option("--allow", multiple=True, metavar="ID|KIND", help="Turn a rule, or a kind, into a warning."),
    click.option("--op", metavar="NAME", help="Which op or dispatch, in a file that holds several."),
    click.option(
        "--timeout", type=float, metavar="SECONDS", help="Give up a search, as unknown, after this."
    ),
)

stride_option = click.option(
    "--stride", type=int, metavar="N", help="The stride of a convolution given by name."
)

# Their values are the keyword arguments of api.inputs.load.
input_options = _together(
    stride_option,
    click.option(
        "--iree-constraints",
        is_flag=True,
        help="Take the rules from the file's iree_codegen.smt.constraints ops, in place of tilesat's.",
    ),
)


def output_options(*formats: str) -> Callable[[F], F]:
    """--format, passed as `form`, and --output."""
    return _together(
        click.option("--format", "form", type=click.Choice(["table", *formats]), default="table"),
        click.option("--output", "-o", metavar="PATH", help="Write to this file, whole or not at all."),
    )
