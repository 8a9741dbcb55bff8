"""Prints the statements that move values: between variables, and to and from arrays and scratch."""

from bigfix._ir._program import Op, Value
from bigfix._numbers._types import Kind
from bigfix._runtime._layout import ROWS

from ._places import Place, Places


class Transfers:
    def __init__(self, places: Places) -> None:
        self._places = places

    def _primitive(self, name: str, roles: dict[str, Place], *more: str) -> str:
        places = self._places
        return places.call(places.instance(f"{places.engine.family}/{name}.cl", roles), roles, *more) + ";"

    def copy(self, target: Place, source: Place) -> list[str]:
        return [] if target == source else [self._primitive("copy", {"R": target, "A": source})]

    def assign(self, target: Value, source: Value) -> list[str]:
        places = self._places
        if target.kind is Kind.NUMBER:
            lines = self.copy(places[target], places[source])
        else:
            lines = [f"{places[target].code} = {places[source].code};"]
        return [*lines, f"{places.mark(target)} = {places.mark(source)};"]

    def select(self, target: Value, mask: str, yes: Value, no: Value) -> list[str]:
        places, mark = self._places, self._places.mark
        if target.kind is Kind.NUMBER:
            line = self._primitive("select", {"R": places[target], "A": places[yes], "B": places[no]}, mask)
        else:
            wide_mask = f"SIGN_EXTEND({mask})" if target.kind is Kind.INT64 else mask
            line = f"{places[target].code} = CHOOSE({wide_mask}, {places[yes].code}, {places[no].code});"
        return [line, f"{mark(target)} = CHOOSE({mask}, {mark(yes)}, {mark(no)});"]

    def overruled(self, target: Value, chooser: Value) -> str:
        """Prints that a marked condition or index gives only its own mark, since its bits could be any."""
        own, other = self._places.mark(target), self._places.mark(chooser)
        return f"{own} = {other} | ({own} & MASK({other} == ZERO));"

    def load(self, value: Value, place: Place) -> list[str]:
        own, words = self._places[value], [f"get_{place.type}({place.code}, {w})" for w in range(2)]
        if value.kind is Kind.NUMBER:
            return self.copy(own, place)
        if value.kind is Kind.INT64:
            return [f"{own.code} = integer_from_words({words[0]}, {words[1]});"]
        return [f"{own.code} = -{words[0]};"]

    def store(self, place: Place, value: Value) -> list[str]:
        own = self._places[value]
        if value.kind is Kind.NUMBER:
            return self.copy(place, own)
        words = [f"get_integer({own.code}, {w})" for w in range(2)]
        words = words if value.kind is Kind.INT64 else [f"{own.code} & 1"]
        return [
            f"if (IS_RANK_0) put_{place.type}({place.code}, {w}, {word});" for w, word in enumerate(words)
        ]

    def lookup(self, target: Value, table: Value, position: Value) -> list[str]:
        """Prints a read from a table. The position is clamped, since padding lanes can have any."""
        places = self._places
        whole, entry = places[table], places[table]._replace(code="entry")
        index = f"min(get_integer({places[position].code}, 0), (word)({whole.code}.pitch - 1))"
        return [
            "{",
            f"const {whole.type} entry = {{{whole.code}.p, {index}, {whole.code}.pitch}};",
            *self.load(target, entry),
            f"{places.mark(target)} = get_mark_{whole.type}(entry);",
            self.overruled(target, position),
            "}",
        ]

    def words(self, op: Op) -> list[str]:
        """Prints the load of an input's words, or the store of an output's."""
        places, (value,) = self._places, op.values
        view = places.views[op]
        if places.engine.coalesces and places.accesses[op].layout is ROWS and value in places.offsets:
            roles = {"R": places[value], "A": view} if op.results else {"R": view, "A": places[value]}
            return [
                places.call(places.instance("tensor/copy.cl", roles, INWARD=bool(op.results)), roles) + ";"
            ]
        return self.load(value, view) if op.results else self.store(view, value)

    def mark(self, op: Op) -> str:
        view, mark = self._places.views[op], self._places.mark(*op.values)
        if op.results:
            return f"{mark} = get_mark_{view.type}({view.code});"
        return f"if (IS_RANK_0) put_mark_{view.type}({view.code}, {mark});"

    def _marks_in_slots(self, op: Op) -> str:
        return f"MARKS_IN_SLOTS({list(self._places.accesses).index(op)})"

    def mark_in_slot(self, op: Op) -> str:
        """Prints the load or store of a mark, for an array that the work-group moves together."""
        there, mark = f"{self._marks_in_slots(op)}[SLOT]", self._places.mark(*op.values)
        return f"{mark} = {there};" if op.results else f"if (IS_RANK_0) {there} = {mark};"

    def coalesced(self, op: Op) -> str:
        """Prints the coalesced copy with which a work-group moves the words and marks of all its elements."""
        places, (value,) = self._places, op.values
        array, layout = places.views[op].code, places.accesses[op].layout.name
        move = places.source.instance(
            "tensor/coalesced.cl", LAYOUT=layout, WORDS=value.words, INWARD=bool(op.results)
        )
        slots = f"slots + {places.offsets[value]}, {self._marks_in_slots(op)}"
        return f"{move}({slots}, {array}_words, {array}_pitch, first);"
