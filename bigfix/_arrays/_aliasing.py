"""Plans a call whose arrays may be views, and may share memory with its results.

Kernels work on the arrays where they lie if they can. Any other array is copied before or after.
"""

from collections.abc import Callable, Sequence

from bigfix._backend._runner import takes_view
from bigfix._backend._unchecked import Plan
from bigfix._memory import _move, _views
from bigfix._memory._selection import Strided
from bigfix._memory._storage import Form, Storage, form_of
from bigfix._memory._views import ViewForm

Planning = Callable[[Sequence[Form], Sequence[Form], bool], Plan]
Vetting = Callable[[Sequence[Storage], Sequence[Storage]], None]  # takes the inputs and the results


def _without_repeats(form: Form) -> Strided:
    """An axis that a view only broadcasts has length 1 in its copy."""
    shape, first, steps = _views.selection_of(form)
    return Strided(
        tuple(n if step else min(n, 1) for n, step in zip(shape, steps, strict=True)), first, steps
    )


def plan(
    planning: Planning,
    inputs: Sequence[Storage],
    results: Sequence[Form],
    targets: Sequence[Storage],
    vet: Vetting | None,
    direct: bool,
) -> Plan:
    """`targets` are the storages of an `out`, if the results go there. They change only once `vet` has
    returned. Unless it is `direct`, the program takes no view, and does not write to its inputs.
    """

    def is_taken(form: Form) -> bool:
        return not isinstance(form, ViewForm) or (direct and takes_view(form))

    in_place = not targets or (direct and not vet and all(map(is_taken, results)))
    targets = targets if in_place else ()
    copied = {
        index: _without_repeats(x.form)
        for index, x in enumerate(inputs)
        if not is_taken(x.form) or any(not _views.coincide(x, t) and _views.overlap(x, t) for t in targets)
    }
    aliased = any(_views.coincide(x, t) for k, x in enumerate(inputs) if k not in copied for t in targets)
    forms = [
        form_of(x.device, copied[k].shape, x.dtype) if k in copied else x.form for k, x in enumerate(inputs)
    ]
    spares = [] if in_place else [form_of(form.device, form.shape, form.dtype) for form in results]
    run = planning(forms, spares or results, aliased)
    if not (copied or spares or vet):
        return run

    def with_copies(inputs: Sequence[Storage], scalars: Sequence[bytes], outputs: Sequence[Storage]) -> None:
        operands = [_move.gather(x, copied[k]) if k in copied else x for k, x in enumerate(inputs)]
        made = list(map(Storage, spares))
        run(operands, scalars, made or outputs)
        if vet:
            vet(operands, made or outputs)
        for output, result in zip(outputs, made, strict=False):
            _move.copy_into(output, result)

    return with_copies
