"""What can become of a kernel that is compiled and run. The folder's journals hold these words."""

from enum import StrEnum


class Outcome(StrEnum):
    WORKS = "works"  # it ran, and its numbers were right
    COMPILES = "compiles"

    # These say nothing about the kernel, so it is tried again.
    NOT_RUN = "not run"
    STARVED = "starved"  # the machine was too busy for the compile to end in time
    INTERRUPTED = "interrupted"  # the compiler was killed, or the disk was full

    NOT_APPLIED = "not applied"  # IREE dropped the config
    INVALID = "invalid"  # as the compiler applied it, the config breaks a rule
    COMPILE_ERROR = "compile error"
    COMPILER_CRASH = "compiler crash"
    COMPILE_TIMEOUT = "compile timeout"
    OVER_THE_LIMIT = "over the limit"  # it compiles, and asks for more than the device has
    MISCOMPILED = "miscompiled"  # it compiles, to code that the driver is known to get wrong
    REFUSED = "refused"  # by the driver
    RUN_ERROR = "run error"
    CRASH = "crash"
    HANG = "hang"
    WRONG_RESULT = "wrong result"

    @property
    def is_good(self) -> bool:
        return self in (Outcome.WORKS, Outcome.COMPILES)

    @property
    def is_undecided(self) -> bool:
        return self in (Outcome.NOT_RUN, Outcome.STARVED, Outcome.INTERRUPTED)

    @property
    def is_failure(self) -> bool:
        return not self.is_good and not self.is_undecided
