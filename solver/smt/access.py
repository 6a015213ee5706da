"""The one way in to z3's main context, which is not safe for two threads at once."""

import math
import os
import re
import threading
import time
from contextlib import ContextDecorator
from typing import Self

import z3

from ..errors import UndecidedError

_NO_LIMIT = 2**32 - 1  # as z3 spells it


class _Exclusive(ContextDecorator):
    """A re-entrant lock, usable as `with exclusive:` and as `@exclusive`."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._prepared = False

    def __enter__(self) -> Self:
        self._lock.acquire()
        if not self._prepared:
            # The garbage collector frees formulas on any thread, without this lock.
            z3.Z3_enable_concurrent_dec_ref(z3.main_ctx().ref())
            self._prepared = True
        return self

    def __exit__(self, *exception: object) -> None:
        self._lock.release()


exclusive = _Exclusive()
if hasattr(os, "register_at_fork"):
    # A fork waits until no thread is inside z3: the child would inherit a lock that nobody releases.
    os.register_at_fork(
        before=exclusive.__enter__, after_in_parent=exclusive.__exit__, after_in_child=exclusive.__exit__
    )


class Deadline:
    """A time limit that is shared by all the steps of one question."""

    def __init__(self, seconds: float | None = None) -> None:
        self._seconds = seconds
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    def within(self, seconds: float) -> "Deadline":
        """A limit for one step, which ends no later than this one."""
        return Deadline(min(seconds, self._end - time.monotonic()))

    def or_else(self, seconds: float) -> "Deadline":
        """This limit; if there is none, one that starts now."""
        return Deadline(seconds) if self._seconds is None else self

    def check(self) -> None:
        if time.monotonic() >= self._end:
            raise UndecidedError(f"no answer within the time limit of {self._seconds:g} s")

    @exclusive
    def decide(self, solver: z3.Solver, *assumptions: z3.BoolRef) -> bool:
        """Whether the formulas can hold. "Unknown" is raised, so that it is never taken for "no"."""
        self.check()
        # Set on every call, since a solver keeps the limit of its last one.
        milliseconds = max(self._end - time.monotonic(), 0) * 1000 + 5
        solver.set(timeout=math.ceil(min(milliseconds, _NO_LIMIT)))
        result = solver.check(*assumptions)
        if result != z3.unknown:
            return bool(result == z3.sat)
        self.check()
        # z3 takes over Ctrl-C while it searches. With time left, only its rlimit cancels it too.
        reason = solver.reason_unknown()
        if "keyboard" in reason or (
            re.search("interrupted|canceled", reason) and z3.get_param("rlimit") == "0"
        ):
            raise KeyboardInterrupt
        raise UndecidedError(f"z3 gave no answer: {reason}")
