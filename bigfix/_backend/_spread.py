"""Prints the kernels that spread a team's long products over the whole device, while the team is paused.

This is how one huge product uses every compute unit: its tasks become the work-items of another launch.
"""

from typing import NamedTuple

from bigfix._ir._program import Program

from ._engines import Engine, Tasks
from ._statements import Statements
from ._transform import PRIMES

TASK_GROUP = 128


class Step(NamedTuple):
    """A kernel that does `count` parts from `first` on, for each of `teams`.

    It takes `teams`, `first`, `count`, the tables of the program's NTTs, and the scratch.
    """

    name: str
    lines: list[str]
    parts: int  # of the longest product
    items: int  # for each part
    group: int
    cost: int  # of all parts for one team, at most


class Spreader:
    """`products` has the tasks of each product that is spread, by its position in the program."""

    def __init__(self, statements: Statements, program: Program, engine: Engine) -> None:
        self._statements, self._ops, self._engine = statements, program.ops, engine
        self.products: dict[int, Tasks] = {
            position: tasks
            for position, tasks in enumerate(map(engine.tasks, program.ops))
            if tasks and tasks.spread
        }

    def steps(self, tables: list[str], pointers: list[str], waits_at: str) -> list[Step]:
        """Prints the kernels.

        `tables` has the parameters for the tables of roots. `pointers` declares the numbers of team `worker`,
        and `waits_at` is an expression for the position at which that team has paused.
        """
        if not self.products:
            return []
        parameters = ", ".join(["uint teams", "uint first", "uint count", *tables, "global word *pool"])
        team, cost = self._engine.team, max(tasks.cost for tasks in self.products.values())

        def kernel(name: str, index: str, head: list[str], calls: dict[int, str]) -> list[str]:
            return [
                f"kernel void {name}({parameters}) {{",
                *head,
                f"const uint worker = {index} / count, part = first + {index} % count;",
                "if (worker >= teams) return;",
                *pointers,
                f"const uint at = {waits_at};",
                *(f"if (at == {at}) {call}" for at, call in calls.items()),
                "}",
            ]

        steps, call = [], self._statements.step
        if shapes := {at: tasks.shape for at, tasks in self.products.items() if tasks.shape}:
            rows = len(PRIMES) * max(shape.rows for shape in shapes.values())
            points = 1 << max(shape.levels for shape in shapes.values())
            group = min(team, points // 4)
            share = "part", str(rows), "get_local_id(0)", str(group)
            calls = {at: call(self._ops[at], "rows", *share) for at in shapes}
            lines = kernel("spread_rows", "get_group_id(0)", [f"DECLARE_TILES({2 * points})"], calls)
            steps.append(Step("spread_rows", lines, rows, group, group, cost))
        calls = {at: call(self._ops[at], "first_task", "part") for at in self.products}
        lines = kernel("spread_tasks", "get_global_id(0)", ["const tile tiles = 0;"] * bool(shapes), calls)
        most = max(tasks.most for tasks in self.products.values())
        return [*steps, Step("spread_tasks", lines, most, 1, min(TASK_GROUP, max(team, 8)), cost)]
