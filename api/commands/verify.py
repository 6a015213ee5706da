"""tilesat verify."""

import sys
from typing import Any

import click

from .options import all_option, input_options, output_options, request_options


@click.command("verify")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@request_options
@all_option
@input_options
@output_options("json", "jsonl", "csv")
def command(
    inputs: tuple[str, ...],
    everything: bool,
    stride: int | None,
    iree_constraints: bool,
    form: str,
    output: str | None,
    **options: Any,
) -> None:
    """Is each config valid? Every broken rule.

    INPUT is an .mlir file (a program, a compiler dump or a tuning spec), - for standard input, an .smt2 or
    T1 .json file, or an op's name such as matmul_256x512x128_f16xf16xf32.
    """
    from ..request.options import Request
    from ..verbs.verifying import verifications
    from .reporting import Batch

    request = Request.of(**options)
    batch = Batch(inputs, request, stride=stride, iree_constraints=iree_constraints)
    results = batch.results(lambda loaded: verifications(loaded, request))
    batch.report(results, form, output, everything=everything)
    sys.exit(batch.status(results))
