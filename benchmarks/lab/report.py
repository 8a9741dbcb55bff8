"""Writes the layout lab's timings as Markdown tables, plots and JSON."""

import json

from advice import grouped, verdict
from matplotlib.figure import Figure
from tabulate import tabulate


def _experiments(timings):
    return {name: grouped(timings, name) for name in dict.fromkeys(timing.experiment for timing in timings)}


def _figure(value):
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def tables(timings):
    sections = []
    for experiment, cases in _experiments(timings).items():
        rows = [
            {
                "case": case,
                "variant": t.variant,
                "rate": f"{_figure(t.rate)} {t.unit}",
                "spread": f"{t.spread:.1%}",
            }
            | {name: _figure(value) for name, value in t.details.items()}
            | {"verdict": verdict(t, variants)}
            for case, variants in cases.items()
            for t in variants
        ]
        sections.append(f"## {experiment}\n\n{tabulate(rows, 'keys', 'github', disable_numparse=True)}\n")
    return "\n".join(sections)


def _plot(title, cases):
    """Draws a panel of bars for each case, with the spreads as error bars."""
    columns = min(len(cases), 4)
    rows = -(-len(cases) // columns)
    figure = Figure((max(6, 3.4 * columns), 0.6 + 2.2 * rows), layout="constrained")
    figure.suptitle(title, fontsize=10)
    for index, (case, variants) in enumerate(cases.items()):
        axes = figure.add_subplot(rows, columns, index + 1)
        names, rates = [t.variant for t in variants], [t.rate for t in variants]
        axes.barh(names, rates, xerr=[t.rate * t.spread for t in variants], color="#4878a8")
        axes.set_title(case, fontsize=10)
        axes.set_xlabel(variants[0].unit)
        axes.invert_yaxis()
    return figure


def write_results(folder, sweep, timings, advice):
    about = {"device": sweep.device.name, "driver": sweep.hardware.driver, "engine": sweep.engine}
    about |= {"rounds": sweep.rounds, "least_operand_bytes": sweep.bytes}
    data = {"format_version": 1, **about, "timings": [t._asdict() for t in timings], "recommendation": advice}
    (folder / "results.json").write_text(json.dumps(data, indent=1), encoding="utf-8")
    bullets = "".join(f"- {sentence}\n" for sentence in advice)
    heading = tabulate(about.items(), ["Layout lab", ""], "github")
    page = f"{heading}\n\n{tables(timings)}\n## Recommendation\n\n{bullets}"
    (folder / "results.md").write_text(page, encoding="utf-8")
    for experiment, cases in _experiments(timings).items():
        name = experiment.lower().replace(" ", "-")
        _plot(f"{experiment}\n{sweep}".replace("$", r"\$"), cases).savefig(folder / f"{name}.png", dpi=90)
