"""Draws docs/images/rates.png from the first table of rates in docs/reference/performance.md."""

from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
LINES = {
    "Memory limit": {"color": "grey", "linestyle": "--"},
    "In a fused loop": {"color": "tab:cyan", "marker": "o"},
    "`a * b`": {"color": "tab:blue", "marker": "o"},
    "CGBN": {"color": "tab:green", "marker": "s"},
    "gmpy2, one core": {"color": "tab:orange", "marker": "^"},
}


def row(name):
    lines = (DOCS / "performance.md").read_text(encoding="utf-8").splitlines()
    cells = next(line for line in lines if line.startswith(f"| {name} |")).split("|")[2:-1]
    return [float(cell.split()[0].replace(",", "")) for cell in cells]


if __name__ == "__main__":
    figure, widths = Figure((7.5, 4.5), layout="constrained"), row("Million a second")
    axes = figure.subplots()
    for name, style in LINES.items():
        axes.loglog(widths, row(name), label=name.strip("`"), **style)
    axes.set(title="NVIDIA H100", xlabel="bits", ylabel="million products a second")
    axes.set_xticks(widths, [f"{bits:,.0f}" for bits in widths])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(DOCS / "images" / "rates.png", dpi=100)
