"""The default engine beside z3's blocking-clause loop: on IREE's formulas, and on tilesat's own rules."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import z3
from at_scale import run_tilesat
from timing import require_same_set, show, timed

import tilesat

# M, N, K, the operands' type and the result's: square, from language models, skinny, and with odd factors.
MATMULS = [
    (1024, 1024, 1024, "f16", "f32"),
    (4096, 4096, 4096, "f16", "f32"),
    (2048, 1280, 5120, "f16", "f32"),
    (8192, 640, 2560, "bf16", "f32"),
    (128, 14336, 4096, "f16", "f32"),
    (512, 3072, 768, "i8", "i32"),
]
OWN_SPACES = [
    ("matmul_64x64x64_f16", "rdna3@vulkan", "CooperativeMatrixVectorize"),
    ("matmul_32x32x32_f32", "valhall4@vulkan", "BaseVectorize"),
    ("matmul_16x64x32_f16xf16xf32", "gfx942@hip", "VectorDistribute"),
]


def iree_formulas(limit: float) -> None:
    rows, ratios = [], []
    for name, text in iree_texts():
        ours = timed(partial(_by_tilesat, text), limit)
        names = tilesat.enumerate_space(tilesat.loads(text)).names
        theirs = timed(partial(_blocking_loop, text, names), limit)
        require_same_set(name, ours, {"z3": theirs})
        ratios.append(theirs.seconds / ours.seconds)
        rows.append([name, f"{ours.configs:,}", ours, theirs, f"{theirs.at_least}{ratios[-1]:,.0f}"])
    rows.append(["geometric mean", "", "", "", f"{geometric_mean(ratios):,.0f}"])
    show(["Matmul and pipeline", "Configs", "tilesat, ms", "z3's loop, ms", "Ratio"], rows)


def engines(limit: float) -> None:
    rows = []
    for op, target, pipeline in OWN_SPACES:
        text = run_tilesat("enumerate", op, "--target", target, "--pipeline", pipeline, "--format", "smt2")
        ours, theirs = (timed(partial(_by_tilesat, text, engine), limit) for engine in ("numpy", "z3"))
        require_same_set(op, ours, {"z3": theirs})
        ratio = f"{theirs.at_least}{theirs.seconds / ours.seconds:,.0f}"
        rows.append([f"{op}, {target}, {pipeline}", f"{ours.configs:,}", ours, theirs, ratio])
    show(["Space", "Configs", "numpy, ms", "z3, ms", "Ratio"], rows)


def _by_tilesat(text: str, engine: str = "numpy") -> object:
    return tilesat.enumerate_space(tilesat.loads(text), engine=engine).to_numpy()


def _blocking_loop(text: str, names: tuple[str, ...]) -> list[list[int]]:
    """As a tuner writes it."""
    solver = z3.Solver()
    solver.from_string(text)
    knobs = [z3.Int(name) for name in names]
    rows = []
    while solver.check() == z3.sat:
        model = solver.model()
        values = [model[knob] for knob in knobs]
        rows.append([value.as_long() for value in values])
        solver.add(z3.Or([knob != value for knob, value in zip(knobs, values, strict=True)]))
    return rows


def iree_texts() -> Iterator[tuple[str, str]]:
    """Each space in SMT-LIB, as IREE itself exports it."""
    from iree.compiler import compile_str, ir
    from iree.compiler.dialects import iree_codegen

    flags = [
        "--iree-hal-target-device=hip",
        "--iree-rocm-target=gfx942",
        "--iree-codegen-emit-pipeline-constraints",
        "--compile-to=executable-configurations",
    ]
    for m, n, k, operand, result in MATMULS:
        dump = compile_str(_matmul(m, n, k, operand, result), extra_args=flags)
        with ir.Context():
            module = ir.Module.parse(dump)
            for op in ir.get_ops_of_type(module, iree_codegen.ConstraintsOp):
                pipeline = str(op.pipeline).rstrip(">").partition("<")[2]
                yield f"{m}x{n}x{k} {operand}, {pipeline}", iree_codegen.convert_constraints_op_to_smtlib(op)


def _matmul(m: int, n: int, k: int, operand: str, result: str) -> str:
    a, b, c = f"tensor<{m}x{k}x{operand}>", f"tensor<{k}x{n}x{operand}>", f"tensor<{m}x{n}x{result}>"
    return f"""func.func @main(%a: {a}, %b: {b}) -> {c} {{
      %zero = arith.constant {"0" if result.startswith("i") else "0.0"} : {result}
      %empty = tensor.empty() : {c}
      %filled = linalg.fill ins(%zero : {result}) outs(%empty : {c}) -> {c}
      %c = linalg.matmul ins(%a, %b : {a}, {b}) outs(%filled : {c}) -> {c}
      return %c : {c}
    }}"""
