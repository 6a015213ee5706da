"""tilesat tune."""

import shlex
import sys
from typing import Any

import click

from .options import all_option, allow_option, device_options, dynamic_size_option, op_option, target_option
from .running import executor_of, running_options
from .status import REJECTED, complain


@click.command("tune")
@click.argument("path", metavar="INPUT")
@click.option("--output", "-o", required=True, metavar="SPEC", help="The spec to write, whole or not at all.")
@target_option
@click.option("--start", metavar="SPEC", help="A spec to start from. What tune does not improve stays.")
@click.option(
    "--flag", "flags", multiple=True, metavar="FLAG", help="For iree-compile: --flag=--iree-opt-level=O2."
)
@click.option("--run", is_flag=True, help="Check and time the candidates on this machine's GPU.")
@click.option(
    "--top", type=click.IntRange(1), default=8, metavar="N", help="Candidates for each dispatch [8]."
)
@click.option(
    "--budget",
    type=click.FloatRange(0),
    default=0,
    metavar="SECONDS",
    help="Further time for --run to search.",
)
@running_options("tilesat-tune")
@click.option(
    "--timeout", type=float, default=60, metavar="SECONDS", help="For each compile and each run [60]."
)
@dynamic_size_option
@device_options
@allow_option
@op_option
@all_option
@click.option("--format", "form", type=click.Choice(["table", "json", "jsonl", "csv"]), default="table")
def command(
    path: str,
    run: bool,
    run_on: str | None,
    scheduler: str | None,
    everything: bool,
    form: str,
    **options: Any,
) -> None:
    """One tuning spec for a whole model.

    INPUT is a program that iree-compile reads, or its dump. Without --run it goes by estimate, and needs no
    GPU. An interrupted run resumes when the command is repeated.

    \b
    Exit status:
      1  a dispatch has an invalid config, and no valid one exists
    """
    from ..render.tables import serialized
    from ..render.tuning import tuning_text
    from ..tuning.steps import tune
    from .output import emit, stoppable

    if options["output"] == "-":
        raise click.UsageError("the report goes to standard output, so --output needs a file")
    with stoppable(), executor_of(scheduler) as executor:
        tuning = tune(path, run=run_on or run, executor=executor, progress=True, **options)
    if form == "table":
        emit([tuning_text(tuning, everything=everything), "\n"])
    else:
        emit(serialized(tuning.to_records(), form))
        for note in (*tuning.notes, f"to compile with the spec: {shlex.join(tuning.command)}"):
            complain(note, "note")
    sys.exit(0 if tuning else REJECTED)
