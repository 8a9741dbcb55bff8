"""Ranks the timed variants, decides which tie with the fastest, and words a recommendation."""

from collections import defaultdict
from math import hypot
from statistics import geometric_mean

# One case, timed again on fresh arrays, moves by this much even where its own rounds agree closely.
LEAST_DIFFERENCE = 0.03
# The cases of these experiments have different winners, so each case gets its own advice.
JUDGED_BY_CASE = "Worker count", "Where operands live", "Row data"


def grouped(timings, experiment):
    """Maps each case of an experiment to the timings of its variants."""
    cases = defaultdict(list)
    for timing in timings:
        if timing.experiment == experiment:
            cases[timing.case].append(timing)
    return dict(cases)


def ties(slower, faster):
    """Returns whether two (rate, spread) pairs differ by no more than their spreads."""
    return 1 - slower[0] / faster[0] <= max(slower[1] + faster[1], LEAST_DIFFERENCE)


def verdict(timing, variants):
    """Returns "best", "tie" or a share of the best rate, for one timing among the variants of its case."""
    best = max(variants, key=lambda variant: variant.rate)
    level = [other for other in variants if ties((other.rate, other.spread), (best.rate, best.spread))]
    if timing not in level:
        return f"{timing.rate / best.rate:.2f} of the best"
    return "" if len(variants) == 1 else "best" if len(level) == 1 else "tie"


def standings(cases):
    """Maps each variant, fastest first, to its geometric mean share of the best rate and its spread."""
    found = defaultdict(list)
    for variants in cases:
        best = max(variant.rate for variant in variants)
        for variant in variants:
            found[variant.variant].append((variant.rate / best, variant.spread))
    scores = {
        name: (geometric_mean(share for share, _ in pairs), hypot(*(s for _, s in pairs)) / len(pairs))
        for name, pairs in found.items()
    }
    return dict(sorted(scores.items(), key=lambda item: -item[1][0]))


def _choice(subject, cases):
    scores = standings(cases)
    best = next(iter(scores.values()))
    level = [name for name, score in scores.items() if ties(score, best)]
    if len(level) == len(scores):
        return f"{subject}: a tie, so take the simplest."
    rest = ", ".join(
        f"{name} {score[0] / best[0]:.2f}" for name, score in scores.items() if name not in level
    )
    tied = " (a tie)" * (len(level) > 1)
    return f"{subject}: {' or '.join(level)}{tied}. As a share of that speed: {rest}."


def recommendation(timings):
    """Returns the advice as sentences, of which the last names the layout to use."""
    sentences = []
    for experiment in dict.fromkeys(timing.experiment for timing in timings):
        cases = grouped(timings, experiment)
        if experiment in JUDGED_BY_CASE:
            sentences += [_choice(f"{experiment} ({case})", [variants]) for case, variants in cases.items()]
        elif experiment not in ("Limits", "Layout by width"):
            sentences.append(_choice(experiment, cases.values()))
    if cases := grouped(timings, "Layout by width"):
        for width in dict.fromkeys(case.rpartition(", ")[2] for case in cases):
            at_width = [variants for case, variants in cases.items() if case.endswith(f", {width}")]
            sentences.append(_choice(f"Layout at {width}", at_width))
        sentences.append(_choice("The layout to use on this device", cases.values()))
    return sentences
