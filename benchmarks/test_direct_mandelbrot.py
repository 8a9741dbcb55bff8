import bigfix as bf
from bigfix_mandelbrot._iterate import _direct
from bigfix_mandelbrot._model._view import Grid, View


def test_direct_mandelbrot_at_384_bits(rate, device):
    """A view inside the main cardioid, so that every pixel runs to the limit."""
    size, limit = ((1920, 1080), 10_000) if device.kind == "gpu" else ((320, 180), 500)
    grid = Grid(View("-0.1", "0.6", "1e80", *size, limit))
    assert bf.array(0, bits=_direct.precision(grid)).bits == 384
    counts = rate(
        lambda: _direct.render(grid, range(grid.height)),
        size[0] * size[1] * limit / 1e9,
        "G iterations/s",
        rounds=3,
    )
    assert (counts.iterations == -1).all()
