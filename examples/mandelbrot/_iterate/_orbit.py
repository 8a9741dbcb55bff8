"""Computes a reference orbit in chunks, decides where it may end, and saves checkpoints of a long one."""

import io
import json
import math
import time
from typing import Protocol

import numpy as np

from .._model._parsing import MAX_ITERATIONS
from .._model._view import Grid
from .._support._progress import Report, silent
from .._support._types import Bytes
from . import _reference
from ._auto_stepper import FFT_BITS, AutoStepper
from ._derivatives import DerivativeTracker
from ._reference import Reference
from ._stepper import LOG_RADIUS, POINT, SEED, OrbitState, Steps, log_sizes

MAX_STEPS = 2 * 10**9  # the kernels count them in an int
REACH = 16  # view radii; an orbit ends once a nucleus of its length seems to be this near
# dZ / dc is a sum with a term for each step. Near a parabolic point many terms are of like size, and so are
# the errors of many BLA steps. The BLAs' margin covers a sum of up to USUAL_TERMS times its largest term.
USUAL_TERMS = 32
SHORT_ORBIT = 2000  # steps that go by the largest term alone, since so short an orbit is cheap in any case
SAVE_SECONDS = 5
CHECKPOINT = "orbit-{}"  # the name of a checkpoint in a work folder


class CheckpointStore(Protocol):
    """A checkpoint store keeps the finished parts of an orbit, so that they outlast an interruption."""

    def put(self, name: str, data: bytes) -> None: ...

    def find(self, name: str) -> Bytes | None: ...


def log_interior_threshold(limit: int) -> float:
    """Returns the log2 of the interior derivative |dz_n / dz_1| below which a point counts as interior.

    The derivative of an escaping point dips lowest where it passes near a parabolic point, and one that needs
    n steps to escape dips to about 1 / n^2. So a point whose derivative is a thousand times below 1 / limit^2
    does not escape within the limit.
    """
    return -10 - 2 * math.log2(limit)


def log_reach(grid: Grid, reach: float = REACH) -> float:
    """Returns log2 of the distance in the plane that `reach` view radii cover."""
    return grid.log_pitch + math.log2(grid.radius * reach)


class Orbit:
    """Computes the reference orbit Z of a point of a grid, only as far as it is needed.

    A pixel that reaches the end is rebased: it adds the last Z to its offset, and starts the orbit again.
    That rounds Z to a double, which does no harm where Z has escaped, where the point has proved to be
    interior, or where moving c by `reach` view radii would move Z by its own size. At any of those the orbit
    is `complete`. Near a minibrot, that is after one period.
    """

    def __init__(
        self,
        grid: Grid,
        origin: complex = 0j,
        reach: float = REACH,
        checkpoints: CheckpointStore | None = None,
        often: bool = False,
    ) -> None:
        """Starts the orbit of the point that is `origin` samples from the centre, as right + down * 1j.

        `often` says that this process makes many orbits, so that a kernel pays from the first step.
        """
        self._origin, self._checkpoints = origin, checkpoints
        # These are added to the steps taken so far, when a stepper is chosen.
        self._credit = MAX_STEPS if often and grid.fraction_bits < FFT_BITS else 0
        self._state = OrbitState(grid.point(origin), grid.fraction_bits)
        self._derivatives = DerivativeTracker()
        self._log_reach = log_reach(grid, reach)
        self._chunks = [Steps(np.zeros(1, POINT), np.empty(0, SEED))]
        self.steps = 0
        self.complete = False
        self.parabolic_factor = 1.0  # as in Reference
        # The steps at which |Z| / |dZ / dc|, the distance to a nucleus, is a new minimum, each with its log2.
        self.approaches: list[tuple[int, float]] = []

    def extend(self, limit: int, report: Report = silent) -> None:
        """Steps until the orbit is complete or has `limit` steps, from checkpoints where there are any.

        No chunk depends on the clock, so an orbit that carries on from checkpoints has the same bits.
        """
        name, unsaved, due = self._checkpoint_name(), len(self._chunks), time.monotonic() + SAVE_SECONDS
        while not self.complete and self.steps < limit:
            if self.steps >= MAX_STEPS:
                raise ValueError(
                    f"this location needs a reference orbit of more than {MAX_STEPS:,} steps, which is the "
                    "limit; lower --iterations to that, or use --method direct"
                )
            if not (restored := self._restore()):
                self._take(self._next_chunk(min(limit, MAX_STEPS)))
            if restored or time.monotonic() >= due:
                if self._checkpoints and not restored:
                    self._checkpoints.put(name, self._saved(self._chunks[unsaved:]))
                name, unsaved = self._checkpoint_name(), len(self._chunks)
                due = time.monotonic() + SAVE_SECONDS
            report("Reference orbit", self.steps, self.steps if self.complete else min(limit, MAX_STEPS))

    def _next_chunk(self, limit: int) -> Steps:
        """Takes the next steps, which lie wholly in the orbit's head or wholly in its compressed tail."""
        in_tail = self.steps >= _reference.HEAD
        end = limit if in_tail else min(limit, _reference.HEAD)
        steps = min(end - self.steps, max(256, self.steps // 4))
        return AutoStepper(self.steps + self._credit).advance(self._state, steps, in_tail)

    def _take(self, chunk: Steps) -> None:
        """Appends a chunk's points, up to the first at which the orbit may end."""
        sizes = log_sizes(chunk.points)
        derivatives = self._derivatives.take(chunk.points, sizes)
        excess = derivatives.log_sums - derivatives.largest  # log2 of dZ / dc over its largest term
        excess[: max(0, SHORT_ORBIT - self.steps)] = 0
        log_distance = sizes - (derivatives.logs[:-1] + derivatives.largest + excess)
        interior = derivatives.logs[1:] < log_interior_threshold(MAX_ITERATIONS) - 8
        ends = (log_distance < self._log_reach) | interior | (sizes > LOG_RADIUS)
        self.complete = bool(ends.any())
        count = int(ends.argmax()) + 1 if self.complete else len(sizes)
        self.parabolic_factor = max(self.parabolic_factor, 2 ** float(excess[:count].max()) / USUAL_TERMS)
        best = self.approaches[-1][1] if self.approaches else math.inf
        records = np.minimum.accumulate(np.concatenate([[best], log_distance[:count]]))
        closer = np.flatnonzero(np.diff(records) < 0)[-64:]
        self.approaches += [(self.steps + 1 + int(step), float(log_distance[step])) for step in closer]
        if len(chunk.seeds):
            self._chunks.append(_reference.compressed(chunk, sizes[:count], self.steps - _reference.HEAD))
        else:
            self._chunks.append(Steps(chunk.points[:count], chunk.seeds))
        self.steps += count

    @property
    def near_parabolic(self) -> bool:
        """Tells whether the orbit has spent many steps near a parabolic point."""
        return self.parabolic_factor > 1

    @property
    def log_end(self) -> float:
        """Returns the least `log_reach` of a view for which the orbit may end where it does."""
        log_distance = self.approaches[-1][1]
        return log_distance if log_distance < self._log_reach else -math.inf

    @property
    def closest(self) -> int:
        """Returns the step of the head at which the orbit is nearest to zero."""
        return 1 + int(log_sizes(self.reference.points[1 : _reference.HEAD + 1]).argmin())

    def _checkpoint_name(self) -> str:
        """Returns the name of the checkpoint that begins at the current step."""
        return CHECKPOINT.format(f"{self._origin.real:g}_{self._origin.imag:g}_{self.steps}")

    def _saved(self, chunks: list[Steps]) -> bytes:
        """Packs a checkpoint: the chunks since the last one, and the state after them."""
        state = [
            self.steps,
            self.complete,
            self.parabolic_factor,
            self.approaches[-1:],
            self._state.saved(),
            vars(self._derivatives),
        ]
        np.savez(file := io.BytesIO(), json.dumps(state).encode(), *_joined(chunks))
        return file.getvalue()

    def _restore(self) -> bool:
        """Loads the checkpoint that begins at the current step, and returns whether there was one."""
        if not (self._checkpoints and (data := self._checkpoints.find(self._checkpoint_name()))):
            return False
        with np.load(io.BytesIO(data)) as arrays:
            state, points, seeds = arrays.values()
        *own, last_point, derivatives = json.loads(state.item())
        self._state.restore(*last_point)
        self.steps, self.complete, self.parabolic_factor, self.approaches = own
        vars(self._derivatives).update(derivatives)
        self._chunks.append(Steps(points, seeds))
        return True

    @property
    def reference(self) -> Reference:
        """Returns Z_0 to Z_steps in the form that perturbation takes."""
        self._chunks = [whole := _joined(self._chunks)]
        seeds = np.concatenate([self._state.seed_of_c, whole.seeds]) if len(whole.seeds) else whole.seeds
        return Reference(whole.points, seeds, self._origin, self.parabolic_factor)


def _joined(chunks: list[Steps]) -> Steps:
    return chunks[0] if len(chunks) == 1 else Steps(*map(np.concatenate, zip(*chunks, strict=True)))
