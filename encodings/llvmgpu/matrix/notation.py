"""Where a config writes the knobs that both pipelines have, and the rules on how it is spelled.

A mistake of spelling is a fact: its listed value is the right one, and reading a config overrides it.
"""

from collections.abc import Collection, Iterator, Mapping

from ....solver.errors import UnsupportedError
from ....solver.problem import Fact, Kind, Value, Values
from ...config import Attribute, Config, Place, Setting
from ...kernels.kernel import Kernel
from ...parts import Part, spelling_rule
from ...pipeline import Reading
from ..knobs import PROMOTE
from .intrinsics import INTRINSICS, Intrinsic
from .tiling import packed_role

VERIFIER = "verifyLLVMGPUVectorDistributePipeline in IREE's Codegen/LLVMGPU/Verifiers.cpp"
OPTIONS = "gpu_pipeline_options"
NO_PADDING = "no_reduce_shared_memory_bank_conflicts"
THREAD_COPY = Attribute("iree_gpu.derived_thread_config")
KEYS = ("mma_kind", "workgroup", "reduction", "promote_operands", "promotion_types", "convert_acc_gemm")
# These change the order of workgroups and the register budget, not whether a kernel works.
REORDERINGS = ("None", "Transpose")
FUNCTION_ATTRIBUTES = ("amdgpu-waves-per-eu", "denormal-fp-math-f32")


def spelling_rules(op: Kernel) -> Part:
    return sum(_spelling_rules(op), Part())


def _spelling_rules(op: Kernel) -> Iterator[Part]:
    loops = len(op.loops)
    yield spelling_rule(
        "reduction-tile-count",
        Fact("extra_reduction_tiles"),
        f"reduction has more entries than the op's {loops} loops: remove the last {{extra_reduction_tiles}}",
        "There is one reduction tile per loop at most. IREE stops at a longer list, even one that ends in 0.",
        VERIFIER,
    )
    yield spelling_rule(
        "workgroup-tile-on-parallel-loop",
        Fact("extra_workgroup_tile"),
        f"workgroup has a tile of {{extra_workgroup_tile:,}} beyond the op's {loops} loops: remove it",
        "Workgroups share out the result, so only a parallel loop has a workgroup tile.",
        VERIFIER,
    )
    for name, loop in zip(op.names, op.loops, strict=True):
        if loop.parallel:
            yield spelling_rule(
                "reduction-tile-on-reduction-loop",
                Fact(f"reduction_{name}"),
                f"{name.upper()} is a parallel loop, "
                f"but has a reduction tile of {{reduction_{name}:,}}: make it 0",
                "Reduction tiles are steps that one workgroup takes in turn, "
                "so only a reduction loop has one.",
                VERIFIER,
            )
        else:
            yield spelling_rule(
                "workgroup-tile-on-parallel-loop",
                Fact(f"workgroup_{name}"),
                f"{name.upper()} is a reduction loop, "
                f"but has a workgroup tile of {{workgroup_{name}:,}}: make it 0",
                "Workgroups share out the result, so only a parallel loop has a workgroup tile.",
                VERIFIER,
            )
    yield spelling_rule(
        "promoted-operand",
        Fact("stray_promoted_operand"),
        "promote_operands names operand {stray_promoted_operand:,}; there are 0 (lhs), "
        "1 (rhs) and 2 (result)",
        "IREE crashes on an operand that the op does not have.",
        "IREE 3.14 on CUDA and HIP: GPUPromoteMatmulOperands.cpp",
        Kind.COMPILER,
    )
    yield spelling_rule(
        "promotion-types",
        Fact("unmatched_promotion_types"),
        "promotion_types must have one entry for each of promote_operands",
        "The two lists are read side by side.",
        "IREE's GPUPromoteMatmulOperands.cpp and LLVMGPUConfigureTensorLayouts.cpp",
    )
    yield spelling_rule(
        "intrinsic-attribute",
        Fact("wrong_intrinsic_attribute"),
        "{intrinsic} is in the wrong attribute: VMFMA and VDMFMA go in virtual_mma_layout, "
        "the rest in mma_layout",
        "Each of the two attributes parses only its own intrinsics.",
        "IREE's IREEGPUAttrs.td",
    )
    yield spelling_rule(
        "subgroup-size-named",
        Fact("subgroup_size_missing"),
        "translation_info names no subgroup size: add subgroup_size = {subgroup_size}",
        "Neither pipeline falls back on the target's subgroup size.",
        "IREE 3.14 on CUDA and HIP: GPUDistributeForall.cpp, LLVMGPUVectorDistribute.cpp",
        Kind.COMPILER,
    )
    yield spelling_rule(
        "workgroup-axes",
        Fact("bad_workgroup_axes"),
        "workgroup_size must list one to three sizes, each at least 1",
        "A workgroup has threads along x, y and z.",
        "IREE's #iree_codegen.translation_info",
    )


class Reader:
    """Reads one config. It fills in what both pipelines share; a pipeline adds the rest."""

    def __init__(self, op: Kernel, config: Config, keys: Collection[str]) -> None:
        self.op, self.config = op, config
        self.values: dict[str, Value] = {}
        self.places: dict[str, tuple[Place, ...]] = {}
        self.intrinsic = self._intrinsic()
        _refuse_unknown("lowering_config", config.lowering, (*KEYS, *keys))
        self._workgroup()
        self.promotion_types = self._promotions()
        self._options()

    @property
    def reading(self) -> Reading:
        return Reading(self.values, self.places)

    def put(self, name: str, value: Value, *place: str | int) -> None:
        self.values[name], self.places[name] = value, (place,)

    def integers(self, key: str) -> tuple[int, ...]:
        return integers(self.config.lowering.get(key, ()), key)

    def entries(self, key: str) -> Iterator[tuple[int, int, Place]]:
        """For each loop: its position, its entry in a list of tiles (0 if left out), and where that is."""
        listed = self.integers(key)
        for at in range(len(self.op.loops)):
            if at < len(listed):
                yield at, listed[at], ("lowering", key, at)
            else:
                yield at, 0, ("lowering", key) if key in self.config.lowering else ("lowering",)

    def surplus(self, key: str, fact: str) -> None:
        """Note how many entries stand past the last loop."""
        if (extra := len(self.integers(key)) - len(self.op.loops)) > 0:
            self.put(fact, extra, "lowering", key, len(self.op.loops))

    def native(self, at: int) -> int:
        role = packed_role(self.op, at)
        return int(getattr(self.intrinsic, role)) if role else 1

    def tiles(self, *, k_in_intrinsics: bool) -> None:
        for key in ("workgroup", "reduction"):
            for at, tile, place in self.entries(key):
                name, loop = self.op.names[at], self.op.loops[at]
                if loop.parallel == (key == "workgroup"):
                    unit = self.native(at) if k_in_intrinsics and not loop.parallel else 1
                    whole = -(-loop.size // unit)
                    # IREE cuts a tile down to its loop, unless the config pads the loop up to it.
                    cut = tile > whole and not loop.dynamic and "padding" not in self.config.lowering
                    self.put(f"tile_{name}", whole if cut or not tile else tile, *place)
                elif tile:
                    self.put(f"{key}_{name}", tile, *place)
        for at, tile in enumerate(self.integers("workgroup")):
            if tile and at >= len(self.op.loops):
                self.put("extra_workgroup_tile", tile, "lowering", "workgroup", at)
        self.surplus("reduction", "extra_reduction_tiles")

    def _intrinsic(self) -> Intrinsic:
        kind = self.config.lowering.get("mma_kind")
        if not isinstance(kind, Attribute):
            raise UnsupportedError(
                f"the config has no mma_kind: {self.config.pipeline} is modelled only with a matrix intrinsic"
            )
        if kind.name not in ("iree_gpu.mma_layout", "iree_gpu.virtual_mma_layout"):
            raise UnsupportedError(
                f"an mma_kind of #{kind.name} is not modelled: no scaled or data-tiled matmul is"
            )
        if kind.keyword not in INTRINSICS:
            raise UnsupportedError(f"the intrinsic {kind.keyword} is not one of IREE 3.14's")
        _refuse_unknown("mma_kind", [key for key, value in kind.settings.items() if value is not False], ())
        intrinsic = INTRINSICS[kind.keyword]
        self.put("intrinsic", intrinsic.name, "lowering", "mma_kind")
        if kind.name != _attribute(intrinsic).name:
            self.put("wrong_intrinsic_attribute", 1, "lowering", "mma_kind")
        return intrinsic

    def _workgroup(self) -> None:
        size = self.config.workgroup_size
        x, y, z = (*size, 1, 1, 1)[:3]
        if not 1 <= len(size) <= 3 or min(y, z) < 1:
            self.put("bad_workgroup_axes", 1, "workgroup_size")
            y, z = max(y, 1), max(z, 1)
        self.put("workgroup_x", x * y * z, "workgroup_size", *([0] if size and y == z == 1 else []))
        for at, (fact, threads) in enumerate((("workgroup_y", y), ("workgroup_z", z)), 1):
            if threads != 1:
                self.put(fact, threads, "workgroup_size", at)
        self.put("subgroup_size", self.config.subgroup_size or self.intrinsic.subgroup_size, "subgroup_size")
        if not self.config.subgroup_size:
            self.put("subgroup_size_missing", 1, "workgroup_size")

    def _promotions(self) -> dict[int, Setting]:
        promoted = self.integers("promote_operands")
        whole = (
            ("lowering", "promote_operands") if "promote_operands" in self.config.lowering else ("lowering",)
        )
        for operand, knob in enumerate(PROMOTE.values()):
            self.put(
                knob.name,
                operand in promoted,
                *whole,
                *([promoted.index(operand)] if operand in promoted else []),
            )
        for at, operand in enumerate(promoted):
            if not 0 <= operand < len(PROMOTE):
                self.put("stray_promoted_operand", operand, *whole, at)
        if promoted.count(2) > 1:
            raise UnsupportedError("promoting the result twice is not modelled")
        types = self.config.lowering.get("promotion_types", (THREAD_COPY,) * len(promoted))
        if not isinstance(types, tuple) or len(types) != len(promoted):
            self.put("unmatched_promotion_types", 1, "lowering", "promotion_types")
            return {}
        return {operand: kind for operand, kind in zip(promoted, types, strict=True) if kind != THREAD_COPY}

    def refuse_promotion_types(self, why: str) -> None:
        for kind in self.promotion_types.values():
            name = f"#{kind.name}" if isinstance(kind, Attribute) else repr(kind)
            raise UnsupportedError(f"{name} in promotion_types is not modelled {why}")

    def _options(self) -> None:
        _refuse_unknown("translation_info", self.config.options, (OPTIONS, "llvm_func_attrs"))
        attributes = self.config.options.get("llvm_func_attrs", {})
        options = self.config.options.get(OPTIONS, Attribute("iree_gpu.pipeline_options"))
        if not isinstance(attributes, Mapping):
            raise UnsupportedError("llvm_func_attrs is modelled only as a dictionary")
        if (
            not isinstance(options, Attribute)
            or options.name != "iree_gpu.pipeline_options"
            or options.keyword
        ):
            raise UnsupportedError(f"{OPTIONS} is modelled only as #iree_gpu.pipeline_options")
        _refuse_unknown("llvm_func_attrs", attributes, FUNCTION_ATTRIBUTES)
        for key, value in options.settings.items():
            if not _is_modelled_option(key, value):
                raise UnsupportedError(f"{key} in pipeline_options is not modelled, or not with this value")
        stages = options.settings.get("prefetch_num_stages", 0)
        assert isinstance(stages, int)
        self.put("prefetch_stages", stages, "options", OPTIONS, "prefetch_num_stages")
        self.put("bank_padding", not options.settings.get(NO_PADDING), "options", OPTIONS, NO_PADDING)


def _is_modelled_option(key: str, value: Setting) -> bool:
    if key == "reorder_workgroups_strategy":
        return isinstance(value, Attribute) and value.keyword in REORDERINGS
    if key == "use_igemm_convolution":
        return value is False
    return type(value) is {"prefetch_num_stages": int, NO_PADDING: bool}.get(key)


def _refuse_unknown(where: str, given: Collection[str], known: Collection[str]) -> None:
    if unknown := [key for key in given if key not in known]:
        raise UnsupportedError(f"the key {', '.join(unknown)} of {where} is not modelled")


def integers(setting: Setting, key: str) -> tuple[int, ...]:
    if isinstance(setting, tuple):
        numbers = tuple(item for item in setting if isinstance(item, int) and not isinstance(item, bool))
        if len(numbers) == len(setting):
            return numbers
    raise UnsupportedError(f"{key} is modelled only as a list of integers")


def _attribute(intrinsic: Intrinsic) -> Attribute:
    return Attribute(f"iree_gpu.{'virtual_' if intrinsic.virtual else ''}mma_layout", intrinsic.name)


def per_loop(op: Kernel, values: Values, knob: str, *, parallel: bool, otherwise: int = 0) -> tuple[int, ...]:
    """A list with the knob's value for each parallel loop, or for each reduction loop."""
    return tuple(
        int(values[f"{knob}_{name}"]) if loop.parallel == parallel else otherwise
        for name, loop in zip(op.names, op.loops, strict=True)
    )


def write(pipeline: str, op: Kernel, values: Values, own: Mapping[str, Setting]) -> Config:
    """The config, with the pipeline's `own` keys in its lowering_config."""
    lowering: dict[str, Setting] = {
        "mma_kind": _attribute(INTRINSICS[str(values["intrinsic"])]),
        "workgroup": per_loop(op, values, "tile", parallel=True),
        "reduction": per_loop(op, values, "tile", parallel=False),
        **own,
    }
    if promoted := tuple(operand for operand, knob in enumerate(PROMOTE.values()) if values[knob.name]):
        lowering["promote_operands"] = promoted
    options = {"prefetch_num_stages": int(values["prefetch_stages"]), NO_PADDING: not values["bank_padding"]}
    return Config(
        pipeline=pipeline,
        backend="llvmgpu",
        lowering=lowering,
        workgroup_size=(int(values["workgroup_x"]), 1, 1),
        subgroup_size=int(values["subgroup_size"]),
        options={OPTIONS: Attribute("iree_gpu.pipeline_options", settings=options)},
    )
