"""How a config lays a kernel out over workgroups and threads. Its measures follow from this alone."""

from collections.abc import Mapping, Sequence

import attrs
import z3

from .kernels.kernel import Kernel


@attrs.frozen(eq=False, kw_only=True)
class Schedule:
    """Each sequence but `staged` has a term for every loop, which counts elements."""

    op: Kernel
    tiles: Sequence[z3.ArithRef]  # what a workgroup covers; of a reduction loop, in one step
    shares: Sequence[z3.ArithRef]  # the part of that which one thread covers or, with `natives`, one subgroup
    threads: z3.ArithRef
    subgroup_size: z3.ArithRef
    runs: Sequence[z3.ArithRef] | None = None  # what a thread takes in a row, if not its whole share
    natives: Mapping[str, z3.ArithRef] | None = None  # the m, n and k of the matrix instruction
    staged: Sequence[z3.BoolRef | bool] = ()  # for each operand, whether it goes through shared memory
    row_padding: z3.ArithRef | int = 0  # the bytes after each row of a staged operand
    # Whether a step is unrolled into vectors. Otherwise it stays scalar loops whose sums go through memory.
    vectorized: z3.BoolRef | bool = True
    # Other settings that bear on the time, as numbers, by the names in estimates/features.py.
    traits: Mapping[str, z3.ExprRef | int] = attrs.field(factory=dict)

    @property
    def lanes(self) -> z3.ArithRef | int:
        """The threads that hold one share together."""
        return self.subgroup_size if self.natives else 1
