"""Collects operations into a program."""

from collections.abc import Iterator
from contextlib import contextmanager

from bigfix._numbers._types import Kind

from ._program import Op, Program, Value, without_unused

Sizes = tuple[Kind, int]  # of a value: its kind and its words


class _Scope:
    """The operations of an open loop, or those outside every loop."""

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self.known: dict[tuple[object, ...], tuple[Value, ...]] = {}
        self.values: set[Value] = set()

    def append(self, op: Op) -> None:
        self.ops.append(op)
        self.values.update(op.results)


class Builder:
    """Builds a program with common subexpressions shared: a repeated operation gives its earlier values."""

    def __init__(self) -> None:
        self._given, self._scopes = _Scope(), [_Scope()]
        self._count = 0

    @property
    def is_rare(self) -> bool:
        """Whether operations now go into a loop of at most one round, which is a branch for rare cases."""
        return any(scope.ops[0].named["rounds"] == 1 for scope in self._scopes[1:])

    def _new(self, kind: Kind, words: int) -> Value:
        self._count += 1
        return Value(self._count, kind, words)

    def _require_visible(self, operands: tuple[Value, ...]) -> None:
        if not all(any(value in s.values for s in (self._given, *self._scopes)) for value in operands):
            raise RuntimeError("a value made inside a loop is used outside it; return it in the loop's state")

    def _append(self, op: Op) -> None:
        self._require_visible(op.operands)
        self._scopes[-1].append(op)

    def add(
        self, name: str, results: tuple[Sizes, ...], operands: tuple[Value, ...], **parameters: int
    ) -> tuple[Value, ...]:
        """Adds an operation and returns its results. One without operands goes first, outside every loop."""
        op = Op.of(name, (), operands, **parameters)
        for scope in self._given, *self._scopes:
            if known := scope.known.get((op, results)):
                return known
        self._require_visible(operands)
        scope = self._scopes[-1] if operands else self._given
        values = scope.known[op, results] = tuple(self._new(*sizes) for sizes in results)
        scope.append(op._replace(results=values))
        return values

    def output(self, value: Value, index: int) -> None:
        self._append(Op.of("output", (), (value,), index=index))

    def open_loop(self, initial: tuple[Value, ...], rounds: int = 0) -> tuple[Value, ...]:
        self._require_visible(initial)
        state = tuple(self._new(value.kind, value.words) for value in initial)
        self._scopes.append(_Scope())
        self._scopes[-1].append(Op.of("loop", state, initial, rounds=rounds))
        return state

    def exit_unless(self, condition: Value, state: tuple[Value, ...]) -> None:
        self._append(Op("exit_unless", (), (condition, *state)))

    def close_loop(self, following: tuple[Value, ...], state: tuple[Value, ...]) -> None:
        # The state is assigned one value after another, so one that moves has to be copied first.
        following = tuple(
            self.add("copy", ((new.kind, new.words),), (new,))[0] if new in state and new != old else new
            for new, old in zip(following, state, strict=True)
        )
        self._append(Op("repeat", (), following + state))
        loop = self._scopes.pop()
        self._scopes[-1].ops += loop.ops
        self._scopes[-1].values.update(state)

    def abandon_loop(self) -> None:
        """Drops the innermost open loop."""
        self._scopes.pop()

    def replay(self, op: Op) -> tuple[Value, ...]:
        """Adds an operation of another program, whose operands have been replaced by values of this one."""
        operands, half = op.operands, len(op.operands) // 2
        if op.name == "loop":
            return self.open_loop(operands, **op.named)
        if op.name == "repeat":
            self.close_loop(operands[:half], operands[half:])
        elif not op.results:
            self._append(op)
        else:
            return self.add(op.name, tuple((v.kind, v.words) for v in op.results), operands, **op.named)
        return ()

    @contextmanager
    def apart(self) -> Iterator[None]:
        """Keeps what is added inside from being shared later, which would keep its values alive."""
        known = dict(self._scopes[-1].known)
        yield
        self._scopes[-1].known = known

    def program(self) -> Program:
        return Program(without_unused([*self._given.ops, *self._scopes[0].ops]))
