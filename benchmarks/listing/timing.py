"""Times one way of listing a space, in a process of its own, and fingerprints the set that it gives."""

import gc
import hashlib
import multiprocessing
import signal
import statistics
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from multiprocessing.connection import Connection
from typing import Any

import attrs
import numpy as np
from tabulate import tabulate

MOST_RUNS = 201
ENOUGH_SECONDS = 2  # no further run starts after so much


@attrs.frozen
class Timing:
    seconds: float
    configs: int | None = None  # None: it was stopped at the limit, which `seconds` then is
    fingerprint: str | None = None

    @property
    def at_least(self) -> str:
        return ">" if self.configs is None else ""

    def __str__(self) -> str:
        milliseconds = self.seconds * 1000
        return f"{self.at_least}{milliseconds:,.{2 if milliseconds < 100 else 0}f}"


def timed(
    listing: Callable[[], Any],
    limit: float,
    rows: Callable[[Any], Any] = lambda rows: rows,
    fewest_runs: int = 1,
) -> Timing:
    """The median CPU time. `rows` turns the result into a row per config, off the clock."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=_measure, args=(listing, limit, rows, fewest_runs, sender)
    )
    child.start()
    sender.close()
    child.join()
    if child.exitcode == -signal.SIGPROF:
        return Timing(limit)
    if child.exitcode:
        raise SystemExit(f"a listing failed with status {child.exitcode}")
    return receiver.recv()


def _measure(
    listing: Callable[[], Any], limit: float, rows: Callable[[Any], Any], fewest_runs: int, sender: Connection
) -> None:
    gc.freeze()  # nobody pays for scanning the other libraries' modules
    warnings.simplefilter("ignore")  # python-constraint2 warns as it parses
    times: list[float] = []
    while len(times) < fewest_runs or (len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS):
        result = None
        signal.setitimer(signal.ITIMER_PROF, limit)
        start = time.thread_time()  # the process's clock only ticks while a timer is set
        result = listing()
        times.append(time.thread_time() - start)
        signal.setitimer(signal.ITIMER_PROF, 0)
    array = np.array(rows(result), np.int64)
    in_order = array[np.lexsort(array.T)] if len(array) else array
    sender.send(Timing(statistics.median(times), len(array), hashlib.sha256(in_order.tobytes()).hexdigest()))


def require_same_set(space: str, ours: Timing, peers: dict[str, Timing]) -> None:
    for peer, timing in peers.items():
        if timing.configs is not None and timing.fingerprint != ours.fingerprint:
            raise SystemExit(f"{space}: tilesat's {ours.configs} configs are not {peer}'s {timing.configs}")


def show(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    aligned = ["left", *["right"] * (len(headers) - 1)]
    print(tabulate(rows, headers, tablefmt="github", colalign=aligned, disable_numparse=True), flush=True)
