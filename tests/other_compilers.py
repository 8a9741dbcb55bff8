"""Compiles kernels with clang for cards that are not here, and reads what comes out. See .ci/run."""

import re
import subprocess
from importlib.metadata import files

import pytest
from programs import sources

import bigfix as bf
from bigfix._integers import _folding
from bigfix._runtime._compile import HIDDEN, _for_sm_90a, _most_registers
from bigfix._runtime._kernels import source_of
from bigfix._runtime._options import tuned
from bigfix_mandelbrot import View
from bigfix_mandelbrot._iterate._perturb import MIXED, PLAIN, kernel_macros

CLANG = "clang-19"
LIBCLC = {"gfx600": "tahiti-amdgcn--", "gfx1201": "gfx1201-amdgcn--", "sm_80": "nvptx64--nvidiacl"}
LIBCLC["sm_75"] = LIBCLC["sm_80"]
AMD = ["gfx600", "gfx1201"]  # the Radeon HD 7970 and RX 9070


def assembly(source, target):
    amd = target in AMD
    machine = (
        ["-target", "amdgcn--", f"-mcpu={target}"]
        if amd
        else ["-target", "nvptx64--nvidiacl", f"-march={target}"]
    )
    library = [
        "-nogpulib",
        "-Xclang",
        "-mlink-builtin-bitcode",
        "-Xclang",
        f"/usr/lib/clc/{LIBCLC[target]}.bc",
    ]
    command = [CLANG, "-x", "cl", "-cl-std=CL1.2", "-O3", "-w", "-S", *machine, *library, "-", "-o", "-"]
    command += [] if amd else ["-Dasm=__asm__", "-Xclang", "-target-feature", "-Xclang", "+ptx70"]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    assert not result.returncode, result.stderr[:2000]
    return result.stdout


@pytest.fixture
def radeon(card):
    vars(card).update(
        ptx=False, tensor_cores=False, fast_doubles=False, units=32, local_memory=32768, largest_group=256
    )
    card.warpgroup_memory = 0
    return card


def everything(a, b):
    """Each primitive, and a loop that can pause."""
    step = lambda i, z: bf.where(z < b, z * z * b, (z << i) * i + 0.3) / 7  # noqa: E731
    return bf.fori_loop(0, 3, step, a)


def on_floats(a, b):
    """Each primitive that only floats have."""
    x, y = (each.astype(bits=each.bits - 64, floating=True) for each in (a, b))
    return x * y - x


def gcd_and_bits(a, b):
    x, m = (each.astype(bits=each.bits, int_bits=each.bits) for each in (a, b))
    return bf.gcd(x, m) ^ bf.bitwise_count(x)


def on_integers(a, b):
    """Each primitive that only integers have."""
    x = gcd_and_bits(a, b)
    return pow(x, x, x + 2)


@pytest.mark.parametrize("target", AMD)
@pytest.mark.parametrize("function", [everything, on_integers, on_floats])
@pytest.mark.parametrize("engine", ["resident", "blocked", "words", "team"])
def test_the_portable_engines_compile(radeon, engine, function, target):
    with bf.options(engine=engine):
        (source,) = sources(function, 384, radeon)
    assert "s_endpgm" in assembly(source, target)


def power(a, b):
    x, m = (each.astype(bits=each.bits, int_bits=each.bits) for each in (a, b))
    return pow(x, x, m)


@pytest.mark.parametrize("target", AMD)
def test_powers_in_blocks_compile(radeon, target):
    (source,) = (each for each in sources(power, 1536, radeon) if "power_" in each)
    assert "#define BLOCK 16" in source
    assert "s_endpgm" in assembly(source, target)


@pytest.mark.parametrize(
    ("fast_doubles", "bits", "instruction"),
    [(True, 1536, "fma.rz.f64"), (True, 2496, "pmevent"), (False, 1536, "madc.hi.cc.u32")],
)
def test_the_ptx_of_long_powers_assembles(card, tmp_path, fast_doubles, bits, instruction):
    card.fast_doubles = fast_doubles
    (source,) = (each for each in sources(power, bits, card) if "power_" in each)
    assemble(source, instruction, tmp_path)


def test_the_ptx_of_powers_by_one_modulus_assembles(card, tmp_path):
    operand = bf.zeros(1, bits=1056)._storage  # this assembler gives only 48 KiB
    macros = _folding.macros(card, 1024, _folding.method_for(1024, 1024), operand, operand)
    assemble(source_of("power/one_modulus.cl", **macros), "mma.sync", tmp_path)


@pytest.mark.parametrize("target", AMD)
def test_the_renderer_s_orbit_and_colours_compile(target):
    sizes = {"DIGIT_BITS": 29, "LIFT": 42, "GROUP": 64, "LEVELS": 10, "TEAM": 256, "BLOCK": 4, "STEPS": 1024}
    for name in "orbit_ntt", "colour":
        source = source_of(
            f"kernels/{name}.cl", "bigfix_mandelbrot", LANES=1, PTX=0, DEEP=1, MOST_WAVES=64, **sizes
        )
        assert "s_endpgm" in assembly(source, target)


@pytest.mark.parametrize("target", AMD)
@pytest.mark.parametrize("size", [1, 2**17])
def test_the_transform_engine_compiles(radeon, size, target):
    (source,) = sources(lambda a, b: a * b, 393_216, radeon, size)
    assert "multiply_row" in source
    assert "s_endpgm" in assembly(source, target)


LAYOUTS = {"FROM": "transposed", "TO": "tiled", "LAYOUT": "transposed"}
SIZES = {
    "CHUNK": 12,
    "ABREAST": 32,
    "HEIGHT": 128,
    "WIDTH": 16,
    "PAD": 1,
    "SIDE": 32,
    "GROUP": 128,
    "BATCH": 12,
    "RUN": 8,
}
SWITCHES = {
    "FROM_ADJACENT": 1,
    "PARTIAL": 0,
    "IN_RUNS": 0,
    "OVERFLOW": "1u",
    "LANES": 1,
    "PTX": 0,
}


@pytest.mark.parametrize("target", AMD)
@pytest.mark.parametrize(
    "name",
    [
        "probe",
        "random",
        "count",
        "find_mark",
        "sort",
        "moves/digits",
        "moves/direct",
        "moves/turn",
        "moves/transpose",
        "reduce/columns",
        "reduce/carry",
        "reduce/extreme",
        "reduce/offsets",
        "reduce/positions",
        "reduce/prefixes",
    ],
)
def test_the_other_kernels_compile(name, target):
    assert "s_endpgm" in assembly(source_of(f"{name}.cl", **LAYOUTS, **SIZES, **SWITCHES), target)


@pytest.mark.parametrize("target", AMD)
@pytest.mark.parametrize(("name", "lanes"), [("portable", 4), ("marks", 1), ("entries", 1)])
def test_the_matrix_kernels_compile(name, lanes, target):
    source = source_of(f"matrix/{name}.cl", DOUBLES=0, LANES=lanes, VECTORS=1, PTX=0, OVERFLOW=1, RUN=16)
    assert "s_endpgm" in assembly(source, target)


@pytest.mark.parametrize("target", AMD)
@pytest.mark.parametrize("doubles", [True, False])
@pytest.mark.parametrize(
    ("formula", "tail"), [("mandelbrot", True), ("mandelbrot", False), ("celtic, sqr rot{1} add", False)]
)
def test_the_renderer_s_pixels_compile(formula, tail, doubles, target):
    macros = kernel_macros(
        View(formula=formula), doubles, tail, portable=True, series=MIXED if tail else PLAIN
    )
    source = source_of("kernels/pixels.cl", "bigfix_mandelbrot", **macros)
    assert "s_endpgm" in assembly(source, target)


@pytest.mark.parametrize("function", [lambda a, b: a * b, lambda a: a * a], ids=["product", "square"])
def test_the_blocked_loop_multiplies_24_bits_on_the_first_gcn(radeon, function):
    """Each of the 16 x 8 products is a low and a high 24-bit multiply. Only addresses need wider ones."""
    with bf.options(engine="blocked"):
        (source,) = sources(function, 3072, radeon)
    loop = max(
        re.split(r"^\.LBB", assembly(source, "gfx600"), flags=re.M), key=lambda text: text.count("v_mul")
    )
    narrow, wide = (len(re.findall(name, loop)) for name in (r"v_m\w+_u32_u24", r"v_mul_(lo|hi)_[iu]32 "))
    assert narrow >= 256
    assert wide <= 32


@pytest.mark.parametrize(
    ("function", "bits", "engine", "instruction"),
    [
        (everything, 384, "resident", "madc.hi.cc.u32"),
        (everything, 384, "blocked", "mad.wide.u32"),
        (everything, 384, "words", "madc.hi.cc.u32"),
        (everything, 3072, "tensor", "mma.sync"),
        (lambda a, b: a * b, 3072, "tensor", "mma.sync"),
        (lambda a: a * a, 12288, "tensor", "cp.async"),
        (lambda a, b: a * b, 49152, "tensor", "mma.sync"),
        (everything, 6144, "warpgroup", "wgmma.mma_async"),
        (lambda a, b: a * b, 49152, "warpgroup", "wgmma.mma_async"),
        (lambda a, b: bf.multiply_wide(a, b), 20_064, "warpgroup", "wgmma.mma_async"),
        (lambda a, b: bf.multiply_wide(a, b), 49_152, "warpgroup", "wgmma.mma_async"),
        (lambda a: a.astype(bits=a.bits, int_bits=a.bits) ** 2, 27_072, "warpgroup", "wgmma.mma_async"),
        (lambda a, b: a * b, 393_216, "transform", "mad.wide.u32"),
        (lambda a, b: a * b * b, 196_608, "team", "spread_tasks"),
        (on_integers, 384, "resident", "madc.hi.cc.u32"),
        (gcd_and_bits, 1536, "tensor", "vote.sync"),
        (lambda a: bf.log(a), 384, "resident", "madc.hi.cc.u32"),
        (lambda a: bf.exp(a), 1152, "tensor", "mma.sync"),
        (lambda a, b: a / b, 1536, "resident", "madc.lo.cc.u32"),
    ],
)
def test_the_ptx_assembles(card, tmp_path, function, bits, engine, instruction):
    with bf.options(engine=engine):
        (source,) = sources(function, bits, card)
    assemble(source, instruction, tmp_path)


def test_a_warpgroup_s_products_are_inlined_where_the_rest_is_called(card, tmp_path):
    card.pocl = False
    with bf.options(engine="warpgroup"), tuned(inlined=False):
        (source,) = sources(lambda a, b: (a * b + a) * b + b, 12_288, card)
    assemble(source, "call.uni", tmp_path)


@pytest.mark.parametrize(
    ("name", "macros", "instruction"),
    [
        ("to_planes", {"WARPS": 8, "CHUNK": 96}, "s32.u8.u8"),
        ("multiply_warps", {"WARPS": 4}, "s32.s8.s8"),
        ("multiply_warpgroups", {"STAGES": 1}, "cp.async.bulk"),  # this assembler gives only 48 KiB
        ("crt", {"WARPS": 4, "PASS": 36, "OVERFLOW": 1}, "s32.u8.u8"),
    ],
)
def test_the_ptx_of_matrix_products_assembles(tmp_path, name, macros, instruction):
    assemble(source_of(f"matrix/{name}.cl", PTX=1, LANES=1, **macros), instruction, tmp_path)


def test_the_ptx_for_turing_assembles(card, tmp_path):
    """Its assembler refuses the instructions of later cards, which an H100 planned as sm_75 would run."""
    card.sm_75, card.warpgroup_memory = True, 0
    with bf.options(engine="tensor"):
        texts = sources(everything, 6144, card)
    sizes = {"WARPS": 4, "CHUNK": 96, "PASS": 36, "OVERFLOW": 1}
    for name in "to_planes", "multiply_warps", "crt":
        texts.append(source_of(f"matrix/{name}.cl", PTX=1, SM_75=1, LANES=1, **sizes))
    for source in texts:
        assemble(source, "m8n8k16", tmp_path, "sm_75")


def test_ifma_assembles(card, tmp_path):
    vars(card).update(
        gpu=False, cpu=True, ptx=False, tensor_cores=False, lanes=8, ifma=True, warpgroup_memory=0
    )
    (source,) = sources(lambda a, b: a * b + a * a, 3072, card)
    command = [
        CLANG,
        "-x",
        "cl",
        "-O2",
        "-w",
        "-c",
        "-target",
        "x86_64-linux-gnu",
        "-march=skylake-avx512",
        "-",
    ]
    subprocess.run([*command, "-o", tmp_path / "a.o"], input=source, text=True, check=True)
    assert "vpmadd52huq" in subprocess.check_output(["objdump", "-d", tmp_path / "a.o"], text=True)


def assemble(source, instruction, tmp_path, target="sm_80"):
    ptx = assembly(source, target)
    assert instruction in ptx
    if HIDDEN in ptx:  # as a driver for a Hopper card would give it
        ptx = re.sub(r"\.version \S+", ".version 8.4", ptx).replace(".target sm_80", ".target sm_90")
        ptx, target = _for_sm_90a(ptx.encode()).decode(), "sm_90a"
    (tmp_path / "a.ptx").write_text(ptx)
    ptxas = next(file.locate() for file in files("nvidia-cuda-nvcc-cu12") if file.name == "ptxas")
    limits = [f"-maxrregcount={n}" for n in _most_registers(source)]
    command = [ptxas, "-v", f"-arch={target}", *limits, "a.ptx", "-o", "a.cubin"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert not result.returncode, result.stderr
    assert "serialized" not in result.stderr
