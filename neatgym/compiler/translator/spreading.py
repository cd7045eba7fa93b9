"""`*items` in calls and in displays, where the number of items may be known only at run time."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from neatgym.compiler.translator import calls, folding, iteration, memory, sequences, unions
from neatgym.compiler.translator.kinds import Object, Value, const, make_tuple
from neatgym.compiler.translator.views import compare

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

Parts: TypeAlias = Sequence[tuple[Value, bool]]  # each with whether it has a star
_MOST_ARGUMENTS = 4  # that are tried in turn for a length that varies


def _known(e: "Emitter", parts: Parts) -> list[Value] | None:
    if any(star and iteration.known_length(part) is None for part, star in parts):
        return None
    rows = (iteration.known_items(e, part) if star else [part] for part, star in parts)
    return [item for row in rows for item in row]


def display(e: "Emitter", parts: Parts, cls: type) -> Value:
    """A list or a tuple that is written out."""
    items = _known(e, parts)
    if items is not None and cls is tuple:
        return make_tuple(items)
    if items is not None:
        return (items and folding.fold(e, list, [make_tuple(items)])) or memory.new_list(e, items)

    def run(body: iteration.Body) -> None:
        for index, (part, star) in enumerate(parts):
            with e.at(index):
                iteration.iterate(e, part if star else make_tuple([part]), body)

    return iteration.collect(e, run, cls)


def _transposed(rows: Object) -> Iterator[tuple]:
    for index in range(min([len(row) for row in rows], default=0)):
        yield tuple([row[index] for row in rows])


def call(
    e: "Emitter",
    function: Object,
    parts: Parts,
    keywords: Mapping[str, Value],
    emit: Callable[[Sequence[Value]], Value],
) -> Value:
    """`emit` gets the positional arguments. `function` is the callee if it is a constant."""
    if (items := _known(e, parts)) is not None:
        return emit(items)
    if function is print:
        return emit([part for part, _ in parts])
    if function is min or function is max or (function is zip and not keywords):
        with e.at("*"):
            together = display(e, parts, list)
        if function is zip:
            return calls.call_helper(e, _transposed, together)
        return calls.call(e, const(function), [together], keywords)
    at = next(
        i for i, (part, star) in enumerate(parts) if star and _known(e, [(part, True)]) is None
    )

    def with_part(known: Value) -> Value:
        return call(e, function, [*parts[:at], (known, True), *parts[at + 1 :]], keywords, emit)

    def with_length(sequence: Value, count: int = 1) -> Value:
        if count > _MOST_ARGUMENTS:
            raise e.unsupported("unpacks with * something whose length varies", "Index its items")

        def matched() -> Value:
            with e.at(("*", count)):
                return with_part(make_tuple(iteration.unpack(e, sequence, count)))

        has_count = compare(e, sequences.length(e, sequence), "==", count)
        return e.branch(has_count, matched, functools.partial(with_length, sequence, count + 1))

    def on_one(case: Value) -> Value:
        sequence = iteration.indexed(e, case)
        if iteration.known_length(sequence) is None:
            return with_length(sequence)
        return with_part(sequence)

    return unions.split(e, [parts[at][0]], on_one)
