"""Times the layouts by width of number, and then read width, worker count, work-group size and stride."""

import pytest
from jobs import JOBS, Run

from bigfix._runtime._layout import LAYOUTS, TRANSPOSED


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_by_width(bench, bits, job, layout):
    """Times each job. In the Mandelbrot step, the temporaries in scratch take the same layout."""
    engine = bench.sweep.engine
    fields = {"scratch_layout": layout} if engine == "blocked" and job == "Mandelbrot step" else {}
    run = Run(bench.sweep, job, bits, LAYOUTS[layout], engine, **fields)
    limits = {timing.case: timing.rate for timing in bench.timings if timing.experiment == "Limits"}

    def details(rate):
        moved, products = rate * run.bytes_moved / 1e3, rate * run.limb_products / 1e3
        shares = {"copy": moved, "multiply-add": products}
        return {"GB/s": moved} | {
            f"% of {name}": 100 * shares[name] / limit for name, limit in limits.items()
        }

    run.time(bench, ("Layout by width", f"{job}, {bits} bits", layout), details)


@pytest.mark.parametrize(
    ("layout", "reads"), [("transposed", "six one-word reads"), ("transposed3", "two three-word reads")]
)
def test_read_width(bench, bits, layout, reads):
    """Reads the arrays in place with one number a work-item, so that only the read width differs."""
    size = bench.sweep.size(bits) // (1 if bench.sweep.hardware.gpu else 2)
    run = Run(bench.sweep, "multiply", bits, LAYOUTS[layout], size=size, in_place=True, lanes=1)
    run.time(bench, ("Read width", f"{bits} bits", reads))


@pytest.mark.parametrize("layout", ["transposed", "rows"])
def test_worker_count(bench, layout, workers):
    run = Run(bench.sweep, "multiply", bench.sweep.bits, LAYOUTS[layout], workers=workers)
    run.time(bench, ("Worker count", layout, str(workers)))


def test_work_group_size(bench, group):
    run = Run(bench.sweep, "multiply", bench.sweep.bits, TRANSPOSED, group=group)
    run.time(bench, ("Work-group size", "transposed", str(group)))


@pytest.mark.parametrize("job", ["add", "multiply"])
@pytest.mark.parametrize("stride", ["padded", "power of two"])
def test_stride(bench, bits, job, stride):
    layout = TRANSPOSED._replace(odd_pitch=stride == "padded")
    run = Run(bench.sweep, job, bits, layout, bench.sweep.engine)
    apart = 4 * run.arrays[0]._storage.form.pitch
    run.time(bench, ("Stride", f"{job}, {bits} bits", stride), lambda rate: {"bytes apart": apart})
