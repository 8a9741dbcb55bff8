"""Describes the iterated formulas: their names, their steps, and the text in which users and files give them.

A formula has one phase, or several if it is a hybrid. Iteration n, counted from 0, applies the steps of phase
n modulo their number to z, and then adds c.
"""

import math
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

MAX_DEGREE = 16  # of a phase, so that a step from the escape circle fits the range of a float
MAX_PHASES = 16
MAX_OPCODES = 32  # of a phase
MANDELBROT = "mandelbrot"
# The steps of each named formula, where P raises to the power. Their order is that of Kalles Fraktaler's
# types.
NAMES = {
    MANDELBROT: "P",
    "burning-ship": "absx absy P",
    "buffalo": "P absx absy",
    "celtic": "P absx",
    "mandelbar": "negy P",
    "mandelbar-celtic": "negy P absx",
    "perpendicular-mandelbrot": "absx negy P",
    "perpendicular-burning-ship": "absy negy P",
    "perpendicular-celtic": "absx negy P absx",
    "perpendicular-buffalo": "absy negy P absx",
    "cubic-quasi-burning-ship": "absx P absy negy",
    "cubic-partial-burning-ship-real": "absx P",
    "cubic-partial-burning-ship-imaginary": "absy P",
    "cubic-flying-squirrel": "P absy",
}
FOLDS, MIRRORS = ("absx", "absy"), ("negx", "negy")
OPCODES = "absx, absy, negx, negy, rot{DEGREES}, store, sqr, mul and add"
ROTATION = re.compile(r"rot\{([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\}")


@lru_cache(maxsize=64)
def _turn(degrees: float) -> complex:
    angle = math.radians(degrees)
    return complex(np.complex64(complex(math.cos(angle), math.sin(angle))))


class Step(NamedTuple):
    """One of FOLDS or MIRRORS; or "rot", by `number` degrees; or "pow", to the power `number`."""

    name: str
    number: float = 0

    @property
    def turn(self) -> complex:
        """The factor of a rotation. Its parts are rounded to float32, as deep Fraktaler 3 files need."""
        return _turn(self.number)

    @property
    def opcodes(self) -> str:
        if self.name != "pow":
            return f"rot{{{self.number:.17g}}}" if self.name == "rot" else self.name
        bits = f"{int(self.number):b}"[1:]
        return " ".join(["store"] * ("1" in bits) + ["sqr mul" if bit == "1" else "sqr" for bit in bits])


Phase = tuple[Step, ...]


def degree_of(phase: Phase) -> int:
    return math.prod(int(step.number) for step in phase if step.name == "pow")


def opcodes_of(phase: Phase) -> str:
    return " ".join([*(step.opcodes for step in phase), "add"])


def phase_of(opcodes: str) -> Phase:
    """Reads Fraktaler 3's opcodes. A run of `store`, `sqr` and `mul` becomes one power."""
    *words, last = opcodes.lower().split() or [""]
    what = f"the steps {opcodes[:60]!r}"
    if last != "add" or "add" in words or len(words) >= MAX_OPCODES:
        raise ValueError(f"{what} must end with their only add, and number at most {MAX_OPCODES}")
    steps, power, stored = [], 1, 1  # z and its stored copy, as powers of what the last other step left
    for word in *words, last:
        if word == "mul" and not stored:
            raise ValueError(f"{what} fold or turn z between a store and its mul, which bigfix does not draw")
        if word in ("store", "sqr", "mul"):
            power, stored = {
                "store": (power, power),
                "sqr": (2 * power, stored),
                "mul": (power + stored, stored),
            }[word]
            continue
        steps += [Step("pow", power)] * (power > 1)
        power, stored = 1, 0
        if turn := ROTATION.fullmatch(word):
            steps.append(Step("rot", float(turn[1])))
        elif word in FOLDS + MIRRORS:
            steps.append(Step(word))
        elif word != "add":
            raise ValueError(f"{what} have {word[:20]!r}; there are {OPCODES}")
    if not 2 <= degree_of(tuple(steps)) <= MAX_DEGREE:
        raise ValueError(f"{what} must raise z to a power from 2 to {MAX_DEGREE}")
    return tuple(steps)


def named(name: str, power: int) -> Phase:
    """Returns the steps of a named formula. One that is called cubic takes 3 for the default power of 2."""
    power = 3 if power == 2 and name.startswith("cubic") else power
    return tuple(Step("pow", power) if word == "P" else Step(word) for word in NAMES[name].split())


def spelled(text: str) -> str:
    """Returns a formula's text in its usual spelling: names or opcodes, with commas between the phases."""
    phases = [" ".join(part.lower().split()) for part in text.split(",")]
    if len(phases) > MAX_PHASES:
        raise ValueError(f"a hybrid may have at most {MAX_PHASES} formulas")
    for k, phase in enumerate(phases):
        if (name := re.sub("[ _]", "-", phase)) in NAMES:
            phases[k] = name
        elif not {"add", "sqr", "mul"} & set(phase.split()):
            raise ValueError(
                f"there is no formula {phase[:40]!r}; give steps such as 'absx sqr add', "
                f"or one of {', '.join(NAMES)}"
            )
    return ", ".join(phases)


class Formula(NamedTuple):
    """Holds the steps of each phase. A hybrid that only repeats a shorter one is that one."""

    phases: tuple[Phase, ...]

    @classmethod
    def of(cls, *phases: Phase) -> "Formula":
        period = next(n for n in range(1, len(phases) + 1) if phases == phases[:n] * (len(phases) // n))
        return cls(phases[:period])

    @property
    def degrees(self) -> list[int]:
        return list(map(degree_of, self.phases))

    @property
    def mirrors(self) -> bool:
        """Whether any step reverses orientation, so that derivatives by c are not complex numbers."""
        return any(step.name in FOLDS + MIRRORS for phase in self.phases for step in phase)

    @property
    def folds(self) -> int:
        """The most folds that a phase has."""
        return max(sum(step.name in FOLDS for step in phase) for phase in self.phases)

    def described(self) -> tuple[str, int]:
        """Returns a text and a power that give this formula, with names wherever there are any."""
        power = self.degrees[0]
        names = {named(name, power): name for name in reversed(NAMES)}
        texts = [names.get(phase) or opcodes_of(phase) for phase in self.phases]
        return ", ".join(texts), power if NAMES.keys() & texts else 2


@lru_cache(maxsize=64)
def formula_of(text: str, power: int) -> Formula:
    if not 2 <= power <= MAX_DEGREE:
        raise ValueError(f"the power must be a whole number from 2 to {MAX_DEGREE}")
    return Formula.of(*(named(part, power) if part in NAMES else phase_of(part) for part in text.split(", ")))


QUADRATIC = formula_of(MANDELBROT, 2)
