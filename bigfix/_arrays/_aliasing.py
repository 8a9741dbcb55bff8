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
    """Returns the selection of a view's copy, in which an axis that it only broadcasts has length 1."""
    shape, first, steps = _views.selection_of(form)
    return Strided(
        tuple(n if step else min(n, 1) for n, step in zip(shape, steps, strict=True)), first, steps
    )


def _is_taken(form: Form, direct: bool) -> bool:
    """Returns whether a kernel can use an array of this form where it lies."""
    return not isinstance(form, ViewForm) or (direct and takes_view(form))


def operand_form(form: Form, direct: bool) -> Form:
    """Returns the form in which kernels get an operand that overlaps no result: its own, or its copy's."""
    return form if _is_taken(form, direct) else _form_of_copy(form)


def _form_of_copy(form: Form) -> Form:
    return form_of(form.device, _without_repeats(form).shape, form.dtype)


def plan(
    planning: Planning,
    inputs: Sequence[Storage],
    results: Sequence[Form],
    targets: Sequence[Storage],
    vet: Vetting | None,
    direct: bool,
) -> Plan:
    """Returns a plan that gives the same results as if all operands had been copied first.

    `targets` are the storages of an `out`, if the results go there. They change only once `vet` has returned.
    Unless it is `direct`, the program takes no view, and does not write to its inputs.
    """
    in_place = not targets or (direct and not vet and all(_is_taken(form, direct) for form in results))
    targets = targets if in_place else ()
    copied = {
        index: _without_repeats(x.form)
        for index, x in enumerate(inputs)
        if not _is_taken(x.form, direct)
        or any(not _views.coincide(x, t) and _views.overlap(x, t) for t in targets)
    }
    aliased = any(_views.coincide(x, t) for k, x in enumerate(inputs) if k not in copied for t in targets)
    forms = [_form_of_copy(x.form) if k in copied else x.form for k, x in enumerate(inputs)]
    spares = [] if in_place else [form_of(form.device, form.shape, form.dtype) for form in results]
    run = planning(forms, spares or results, aliased)
    if not (copied or spares or vet):
        return run

    def with_copies(inputs: Sequence[Storage], scalars: Sequence[int], outputs: Sequence[Storage]) -> None:
        operands = [_move.gather(x, copied[k]) if k in copied else x for k, x in enumerate(inputs)]
        made = list(map(Storage, spares))
        run(operands, scalars, made or outputs)
        if vet:
            vet(operands, made or outputs)
        for output, result in zip(outputs, made, strict=False):
            _move.copy_into(output, result)

    return with_copies
