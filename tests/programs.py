"""Gives the programs and the kernels that a function would get on any hardware, with nothing compiled."""

import bigfix as bf
from bigfix._arrays._fuse import Fused
from bigfix._arrays._retrying import RetryingPlanner
from bigfix._backend import _stages
from bigfix._backend._emit import Emitter
from bigfix._backend._places import Access, Places
from bigfix._backend._runner import InRows
from bigfix._runtime import _options
from bigfix._runtime._layout import automatic_layout


def runners(function, bits, hardware, size):
    """Returns a runner for each kernel, where the arguments are arrays of that width."""
    arrays = [bf.from_raw(0, bits=bits)] * function.__code__.co_argcount
    planner = Fused(function).recording(tuple(arrays), {})[0].planner
    whole = (planner.attempt(0, hardware).planner if isinstance(planner, RetryingPlanner) else planner).whole
    stages = _stages.stages(whole, hardware, size) if not _options.current().forces_engine else []
    return [stage.runner for stage in stages] or [whole]


def choices(function, bits, hardware, size=2**17):
    """Returns the program and the engine of each kernel."""
    return [runner.choice(hardware, size) for runner in runners(function, bits, hardware, size)]


def sources(function, bits, hardware, size=2**17):
    def source(runner):
        ops = [op for op in runner.program.ops if op.name in ("input", "table", "output")]
        words = [op.values[0].words for op in ops]
        layouts = [_options.current().layout or automatic_layout(hardware, 32 * each) for each in words]
        arrays, first = list(zip(layouts, words, strict=True)), len(runner.program.indices("input", "table"))
        program, engine = runner.choice(hardware, size, InRows.of(arrays[:first], arrays[first:]))
        arrays = tuple(
            Access(each, 0 if op.name == "table" else None) for each, op in zip(layouts, ops, strict=True)
        )
        return Emitter(Places(program, engine, hardware, arrays, aliased=False), padded=True).printed().source

    return [source(runner) for runner in runners(function, bits, hardware, size)]
