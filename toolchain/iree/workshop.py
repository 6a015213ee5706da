"""The compiler with a memory: no dump is made twice, and no part of a model is compiled twice."""

import hashlib
import json
import math
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Never, TypeVar

from tqdm import tqdm

from ...formats.files import write_atomically
from ...solver.confirm import confirm
from ...solver.errors import TilesatError
from ...targets.target import Target
from .campaign import Campaign
from .compiler import (
    DUMP_PHASE,
    WHOLE_MODEL_TIMEOUT,
    compile_part,
    compile_to,
    dump_of,
    find_compiler,
    kill_compiles,
)
from .devices import fault_on
from .parts import can_be_grouped, renamed
from .runner.folder import Folder, Record, settled
from .runner.outcomes import Outcome

Job = TypeVar("Job")
Finding = TypeVar("Finding")

_LARGEST_GROUP = 12
_GROUP_SHARE = 2  # a group gets the time limit of one executable over this, so that a stall wastes less
_SECOND_TRY = 8  # times the time limit, for a compile that the machine was too busy for
_LARGEST_HASHED = 2**20  # a larger file that a flag names, such as weights, is known by its size and time


class Workshop:
    def __init__(
        self, folder: Folder, *, jobs: int, timeout: float, executor: Executor | None, progress: bool
    ) -> None:
        self.folder, self.version = folder, find_compiler()[1]
        self.jobs, self.timeout, self.executor, self.progress = jobs, timeout, executor, progress
        self._parts = folder.parts.read()
        self._lock = threading.Lock()

    def campaign(self) -> Campaign:
        """For modules that are to be run, in the same folder."""
        return Campaign(self.folder, self.version, self.executor, self.jobs, self.timeout, self.progress)

    def dump(self, program: str | Path, flags: Sequence[str]) -> Path:
        """The file that holds the program's dump."""
        # Only a flag can put so large a constant inside a kernel.
        if not any("inline-constants" in flag for flag in flags):
            flags = [*flags, "--mlir-elide-elementsattrs-if-larger=4096"]
        path = self.folder.path / "dumps" / f"{self.key(program, flags)}.mlir"
        if not path.exists():
            with self._disk():
                text = dump_of(program, flags)
                path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, text)
        return path

    def module(self, program: str | Path, flags: Sequence[str]) -> Path:
        """The file that holds the whole program, compiled."""
        path = self.folder.path / "models" / f"{self.key(program, flags)}.vmfb"
        if not path.exists():
            with self._disk():
                path.parent.mkdir(parents=True, exist_ok=True)
                scratch = path.with_suffix(f".{threading.get_native_id()}.tmp")
                try:
                    compile_to(scratch, program, flags, WHOLE_MODEL_TIMEOUT)
                    scratch.replace(path)
                finally:
                    scratch.unlink(missing_ok=True)
        return path

    def failing(
        self, executables: Sequence[str], flags: Sequence[str], target: Target, doubtful: Collection[str] = ()
    ) -> dict[str, Record]:
        """Those of these configured executables that give no binary, or one that cannot work on the device.

        Starting the compiler costs as much as a small kernel does, so they go in groups. Only those of a
        group that fails are compiled alone, and the `doubtful` ones, which may well stall their group.
        """
        flags = [*flags, f"--compile-from={DUMP_PHASE}", "--compile-to=hal"]

        def together(group: Sequence[str]) -> list[Never]:
            text = "".join(renamed(each, f"dispatch{at}") for at, each in enumerate(group))
            with self._disk():
                record = self._compile(text, flags, self.timeout / _GROUP_SHARE)
                for each in group if record["outcome"] == Outcome.COMPILES else ():
                    self._remember(self.key(each, flags), record | {"in_group": True})
            return []

        def alone(text: str) -> list[Record]:
            record = self._part(text, flags, self.timeout)
            if record.get("in_group") and fault_on(target, record["kernel"]):  # it may be another's fault
                record = self._part(text, flags, self.timeout, again=True)
            if record["outcome"] != Outcome.COMPILES:
                return [record]
            fault = fault_on(target, record["kernel"])
            return [fault] if fault else []

        new = [
            each
            for each in executables
            if self.key(each, flags) not in self._parts and can_be_grouped(each) and each not in doubtful
        ]
        count = max(self.jobs, math.ceil(len(new) / _LARGEST_GROUP))
        list(self.ask([new[at::count] for at in range(count) if new[at + count :]], together, "confirm"))
        return dict(self.ask(executables, alone, "confirm"))

    def host(self, text: str, flags: Sequence[str]) -> Record:
        """What becomes of a program whose kernels are empty."""
        phases = ["--compile-from=executable-sources", "--compile-to=vm"]
        return self._part(text, [*flags, *phases], WHOLE_MODEL_TIMEOUT)

    def ask(
        self, jobs: Sequence[Job], oracle: Callable[[Job], Sequence[Finding]], name: str
    ) -> Iterator[tuple[Job, Finding]]:
        """Put all the jobs to an oracle that compiles, in parallel, and yield what it finds against them."""
        hidden = None if self.progress else True  # None: shown on a terminal
        try:
            with closing(confirm(jobs, oracle, wanted=None, jobs=self.jobs)) as answers:
                for answer in tqdm(answers, name, len(jobs), leave=False, disable=hidden, delay=1):
                    yield from ((answer.candidate, finding) for finding in answer.findings)
        except BaseException:
            kill_compiles()
            raise

    def key(self, program: str | Path, flags: Sequence[str]) -> str:
        """It names all that a compile depends on. A file counts by what it holds, wherever it lies."""
        if isinstance(program, Path):
            with self._disk(), program.open("rb") as file:
                program = hashlib.file_digest(file, "sha256").hexdigest()
        words = [program, self.version, *map(_with_contents, flags)]
        return hashlib.sha256(json.dumps(words).encode()).hexdigest()[:16]

    def _part(self, text: str, flags: Sequence[str], timeout: float, *, again: bool = False) -> Record:
        key = self.key(text, flags)
        if not again and (known := self._parts.get(key)) and settled(known, timeout):
            return known
        with self._disk():
            record = self._compile(text, flags, timeout)
            if Outcome(record["outcome"]).is_undecided:
                record = self._compile(text, flags, _SECOND_TRY * timeout)
            if not Outcome(record["outcome"]).is_undecided:
                self._remember(key, record)
        return record

    def _remember(self, key: str, record: Record) -> None:
        with self._lock:
            self._parts[key] = record
            self.folder.parts.append({"key": key} | record)

    def _compile(self, text: str, flags: Sequence[str], timeout: float) -> Record:
        if self.executor:
            return self.executor.submit(compile_part, text, flags, timeout, self.version).result()
        return compile_part(text, flags, timeout, self.version)

    @contextmanager
    def _disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TilesatError(f"{error.filename or self.folder.path}: {error.strerror or error}") from None


def _with_contents(flag: str) -> str:
    """The flag with the contents of the file that it names, as in --name=FILE, --name=scope=FILE or @FILE."""
    start = max(flag.rfind("=") + 1, int(flag.startswith("@")))
    path = Path(flag[start:])
    try:
        status = path.stat()
        if not path.is_file():
            return flag
        if status.st_size > _LARGEST_HASHED:
            return f"{flag} {status.st_size} {status.st_mtime_ns}"
        return flag[:start] + hashlib.sha256(path.read_bytes()).hexdigest()
    except (OSError, ValueError):
        return flag
