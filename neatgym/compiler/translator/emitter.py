"""Emits LLVM IR for structured control flow, and keeps track of the variables along each path."""

import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, NoReturn, TypeAlias

from llvmlite import ir

from neatgym.compiler.translator import memory, unions
from neatgym.compiler.translator.inference import Inference
from neatgym.compiler.translator.kinds import (
    BIT,
    INT,
    NEVER,
    NONE,
    POINTER,
    Kind,
    Object,
    Opaque,
    Value,
    Word,
    is_inlined,
)
from neatgym.compiler.translator.passes import Function, Notes, on_stack
from neatgym.compiler.translator.stops import (
    ENDLESS,
    GENERAL_ADVICE,
    NotCompilable,
    Stop,
    Unreachable,
    Unsupported,
)
from neatgym.native.heap import FUEL, REFUEL_ATTRIBUTES

if TYPE_CHECKING:
    from neatgym.compiler.translator.frames import Frame
    from neatgym.compiler.translator.packing import Packer

Variables: TypeAlias = dict[Hashable, Value]
Emit: TypeAlias = Callable[[], Value | None]
_MAX_WORK = 600_000  # expressions in all passes
_MAX_WIDENINGS = 30


class Edge(NamedTuple):
    """A path that waits to be joined with others. Its block has no last instruction yet."""

    block: ir.Block
    variables: Variables
    value: Value


Target: TypeAlias = list[Edge]


class Handler(NamedTuple):
    """An `except` clause."""

    classes: type | tuple[type, ...]
    target: Target


class _Fallback(NamedTuple):
    """Code around this that becomes opaque if a part of it cannot be translated."""

    target: Target
    is_harmless: Callable[[], bool]
    on_failure: Callable[[Value], None]


class _Mark(NamedTuple):
    block: ir.Block
    instructions: int
    blocks: int
    jumps: int
    variables: Variables


class Emitter:
    """One pass over the code.

    Attributes:
        site: A number for the path of calls and unrolled iterations that leads here. It is the
            same in every pass.
        place: The file and line of the user's code that is being translated.
        links: The addresses that the code reads from a table, so that its IR never holds one.
    """

    frame: "Frame"
    function: Function
    builder: ir.IRBuilder

    def __init__(self, kinds: Inference, notes: Notes, packer: "Packer") -> None:
        self.kinds = kinds
        self.notes = notes
        self.packer = packer
        self.module = ir.Module()
        self.variables: Variables = {}
        self.handlers: tuple[Handler, ...] = ()
        self.fallbacks: tuple[_Fallback, ...] = ()
        self.rolled: tuple[int, ...] = ()  # the loops around this that could be unrolled
        self.needs_constants: dict[Stop, set[int]] = {}
        self.site = 0
        self.place = ("", 0)
        self.stops: dict[Stop, int] = {}
        self.obstacle: Stop | None = None  # the latest stop
        self.links: dict[Hashable, tuple[int, Callable[[], int]]] = {}
        self.compiled: dict[Hashable, Object] = {}  # the functions of this pass
        self.calls: list[tuple] = []  # the definition and the kinds of each that is under way
        self._jumps: list[Target] = []
        self._unlikely = self.module.add_metadata(
            ["branch_weights", *map(ir.IntType(32), (999, 1))]
        )

    @contextlib.contextmanager
    def changed(self, **attributes: Object) -> Iterator[None]:
        before = {name: getattr(self, name, None) for name in attributes}
        vars(self).update(attributes)
        try:
            yield
        finally:
            vars(self).update(before)

    def subsite(self, step: Hashable) -> int:
        sites = self.notes.sites
        return sites.setdefault((self.site, step), len(sites) + 1)

    def at(self, step: Hashable) -> contextlib.AbstractContextManager:
        return self.changed(site=self.subsite(step))

    def count_work(self) -> None:
        self.notes.work += 1
        if self.notes.work > _MAX_WORK:
            raise NotCompilable(
                str(self.stop("is part of more code than can be compiled", GENERAL_ADVICE))
            )

    def stop(self, what: str, advice: str = "") -> Stop:
        return Stop(what, advice, *self.place)

    def unsupported(self, what: str, advice: str = GENERAL_ADVICE) -> Unsupported:
        """`what` follows the file and line, as in "calls open"."""
        return Unsupported(self.stop(what, advice))

    def needs(self, kind: Opaque) -> Unsupported:
        """For a use of a value that did not compile."""
        stop = kind.stop
        return Unsupported(stop) if stop.file else self.unsupported(stop.what, stop.advice)

    def exit_for(self, stop: Stop) -> ir.Block:
        return self.function.exit(self.stops.setdefault(stop, len(self.stops) + 1))

    def for_want_of_a_constant(self, what: str, advice: str = GENERAL_ADVICE) -> Stop:
        """A stop that, if it turns out to matter, has the loops around it unrolled, and if that
        does not help, is `enumerated`.
        """
        stop = self.stop(what, advice)
        self.needs_constants.setdefault(stop, set()).update(self.rolled)
        return stop

    def give_up(self, stop: Stop) -> None:
        """End the path here."""
        for fallback in self.fallbacks if stop.advice and not stop.is_effect else ():
            if fallback.is_harmless():
                fallback.on_failure(Value(Opaque(stop)))
                self.jump(fallback.target, Value(Opaque(stop)))
                return
        if loops := self.needs_constants.get(stop, set()) - self.notes.unrolled:
            self.notes.unrolled |= loops
            self.kinds.changed = True
        elif stop in self.needs_constants and stop not in self.notes.enumerated:
            self.notes.enumerated.add(stop)
            self.kinds.changed = True
        if stop.advice or not (self.obstacle and self.obstacle.advice):
            self.obstacle = stop
        self.builder.branch(self.exit_for(stop))

    def throw(self, error: type[BaseException]) -> NoReturn:
        """Raise an exception of Python's."""
        handler = next((h for h in self.handlers if issubclass(error, h.classes)), None)
        if handler is None:
            self.give_up(self.stop(f"raises {error.__name__}"))
        else:
            self.jump(handler.target)
        raise Unreachable

    def check(self, holds: Word, failure: type[BaseException] | Stop | str) -> None:
        """Go on only if a condition holds. A text says what Python can do and this code cannot."""
        if isinstance(holds, ir.Constant):
            if holds.constant:
                return
            if isinstance(failure, type):
                self.throw(failure)
        if isinstance(failure, type):
            if any(issubclass(failure, handler.classes) for handler in self.handlers):
                self.branch(holds, lambda: None, functools.partial(self.throw, failure))
                return
            failure = f"raises {failure.__name__}"
        stop = self.stop(failure) if isinstance(failure, str) else failure
        self.leave_unless(holds, self.exit_for(stop))

    def leave_unless(self, holds: Word, other: ir.Block) -> None:
        onward = self.builder.append_basic_block()
        self.builder.cbranch(holds, onward, other).set_metadata("prof", self._unlikely)
        self.builder.position_at_end(onward)

    def heap_word(self, index: int) -> Word:
        return self.builder.gep(self.function.heap, [INT(index)], source_etype=INT)

    def count_down(self, index: int, amount: int = 1) -> Word:
        """Whether a counter of the heap is still above zero."""
        address = self.heap_word(index)
        left = self.builder.sub(self.builder.load(address, typ=INT), INT(amount))
        self.builder.store(left, address)
        return self.builder.icmp_signed(">", left, INT(0))

    def use_fuel(self) -> None:
        """For each round of a loop that may be endless."""
        builder = self.builder
        empty = builder.append_basic_block()
        self.leave_unless(self.count_down(FUEL), empty)
        refuel = self.declared("refuel", BIT, [POINTER], *REFUEL_ATTRIBUTES)
        refuel.args[0].add_attribute("captures(none)")
        slowly = ir.IRBuilder(empty)
        slowly.cbranch(
            slowly.call(refuel, [self.function.heap]),
            builder.block,
            self.exit_for(self.stop(ENDLESS)),
        )

    def link(self, key: Hashable, address: Callable[[], int], word: ir.Type = POINTER) -> Word:
        """An address that is only asked for once the last pass is over."""
        index, _ = self.links.setdefault(key, (len(self.links), address))
        place = self.builder.gep(self.function.links, [INT(index)], source_etype=INT)
        loaded = self.builder.load(place, typ=word)
        loaded.set_metadata("invariant.load", self.module.add_metadata([]))
        return loaded

    def declared(self, name: str, result: ir.Type, words: Sequence[ir.Type], *flags: str) -> Word:
        if name not in self.module.globals:
            function = ir.Function(self.module, ir.FunctionType(result, words), name)
            set.update(function.attributes, flags)  # llvmlite's own list of them is out of date
        return self.module.globals[name]

    def scratch(self, words: int) -> Word:
        return on_stack(self.function.entry, words)

    def jump(self, target: Target, value: Value | None = None) -> None:
        """End the path here, to go on where `target` is merged."""
        target.append(Edge(self.builder.block, self.variables, value or NONE))
        self._jumps.append(target)

    def attempt(self, emit: Emit, target: Target) -> None:
        """Emit one of several paths. If it cannot be translated, it becomes a stop."""
        try:
            self.jump(target, emit())
        except Unreachable:
            pass
        except Unsupported as error:
            self.give_up(error.stop)

    def emit_function(self, function: Function, body: Emit) -> bool:
        """Whether any path returns."""
        ends: Target = []
        with self.changed(function=function, builder=ir.IRBuilder(function.start), _jumps=[]):
            self.attempt(body, ends)
            if ends:
                self.builder.ret(INT(0))
        function.finish()
        return bool(ends)

    def gather(self, emit: Callable[[Target], Value | None]) -> Value:
        """Emit code that may jump to its own end."""
        target: Target = []
        try:
            self.jump(target, emit(target))
        except Unreachable:
            pass
        except Unsupported as error:
            if not target:
                raise
            self.give_up(error.stop)
        return self.merge(target)

    def fork(self, paths: Sequence[tuple[ir.Block, Emit]]) -> Value:
        """Emit a path from each block, and merge them."""
        variables = self.variables
        target: Target = []
        for block, emit in paths:
            self.builder.position_at_end(block)
            self.variables = dict(variables)
            self.attempt(emit, target)
        return self.merge(target)

    def branch(self, condition: Word, if_true: Emit, if_false: Emit) -> Value:
        if isinstance(condition, ir.Constant):
            return (if_true() if condition.constant else if_false()) or NONE
        blocks = [self.builder.append_basic_block() for _ in range(2)]
        self.builder.cbranch(condition, *blocks)
        return self.fork(list(zip(blocks, (if_true, if_false))))

    def merge(self, edges: Target) -> Value:
        """Go on where the paths meet. A variable that some of them lack is dropped."""
        if not edges:
            raise Unreachable
        first, *rest = edges
        if not rest:
            self.builder.position_at_end(first.block)
            self.variables = first.variables
            return first.value
        variables = {}
        differing: dict[Hashable, list[Value]] = {}
        for key, value in first.variables.items():
            others = [edge.variables.get(key) for edge in rest]
            if all(other is value for other in others):
                variables[key] = value
            elif None not in others:
                differing[key] = [value, *others]  # type: ignore[list-item]
        differing[None] = [edge.value for edge in edges]
        for row in differing.values():
            if any(is_inlined(value.kind) for value in row) and len({v.kind for v in row}) > 1:
                row[:] = map(self._stored, edges, row)
        kinds = {key: self._joined(values) for key, values in differing.items()}
        block = self.builder.append_basic_block()
        variables |= self._phis(block, kinds)
        for index, edge in enumerate(edges):
            self.builder.position_at_end(edge.block)
            self._enter(block, variables, {key: row[index] for key, row in differing.items()})
        self.builder.position_at_end(block)
        self.variables = variables
        return variables.pop(None)

    def _stored(self, edge: Edge, value: Value) -> Value:
        self.builder.position_at_end(edge.block)
        with self.changed(variables=edge.variables):
            return memory.storable(self, value)

    def _joined(self, values: Sequence[Value]) -> Kind:
        kind = NEVER
        for value in values:
            kind = self.kinds.join(kind, value.kind)
        return kind

    def _phis(self, block: ir.Block, kinds: dict[Hashable, Kind]) -> Variables:
        builder = ir.IRBuilder(block)
        return {
            key: Value(kind, tuple(map(builder.phi, kind.words))) for key, kind in kinds.items()
        }

    def _enter(self, block: ir.Block, phis: Variables, values: Variables) -> None:
        converted = {key: unions.widened(self, values[key], phis[key].kind) for key in values}
        for key, value in converted.items():
            for phi, word in zip(phis[key].words, value.words, strict=True):
                phi.add_incoming(word, self.builder.block)
        self.builder.branch(block)

    def loop(self, body: Emit, likely: Sequence[Hashable] = ()) -> NoReturn:
        """Repeat `body` until it jumps out. It is emitted again whenever a variable widens.

        `likely` are variables that it is expected to assign.
        """
        carried = self.notes.loops.setdefault(self.site, {})
        for key in likely:
            if key in self.variables and key not in carried:
                carried[key] = self.kinds.opened(self.variables[key].kind)
        for _ in range(_MAX_WIDENINGS):
            mark = self.mark()
            entering = {key: self.variables[key] for key in carried if key in self.variables}
            kinds = {key: self.kinds.join(carried[key], entering[key].kind) for key in entering}
            head = self.builder.append_basic_block()
            before = self.variables | self._phis(head, kinds)
            self._enter(head, before, entering)
            self.builder.position_at_end(head)
            self.variables = dict(before)
            ends: Target = []
            self.attempt(body, ends)
            if not ends:
                raise Unreachable
            after = ends[0].variables
            wider = {
                key: self.kinds.join(value.kind, after[key].kind)
                for key, value in before.items()
                if after.get(key, value) is not value
            }
            if all(key in kinds and kind == kinds[key] for key, kind in wider.items()):
                self._enter(head, before, {key: after.get(key, before[key]) for key in kinds})
                raise Unreachable
            carried.update(wider)
            self.roll_back(mark)
        raise self.unsupported("nests a value more deeply each time round its loop")

    def mark(self) -> _Mark:
        block = self.builder.block
        blocks = len(self.function.code.blocks)
        return _Mark(block, len(block.instructions), blocks, len(self._jumps), dict(self.variables))

    def roll_back(self, mark: _Mark) -> None:
        """Forget all that was emitted since the mark."""
        del self.function.code.blocks[mark.blocks :]
        del mark.block.instructions[mark.instructions :]
        mark.block.terminator = None
        while len(self._jumps) > mark.jumps:
            self._jumps.pop().pop()
        self.builder.position_at_end(mark.block)
        self.variables = dict(mark.variables)

    def or_opaque(
        self,
        emit: Emit,
        is_harmless: Callable[[], bool],
        on_failure: Callable[[Value], None] = lambda opaque: None,
    ) -> Value:
        """The value of code that may fail to compile if it has no effects. It is then opaque."""
        if self.handlers:  # its exceptions would matter too
            return emit() or NONE

        def guarded(target: Target) -> Value | None:
            fallback = _Fallback(target, functools.cache(is_harmless), on_failure)
            with self.changed(fallbacks=(fallback, *self.fallbacks)):
                try:
                    return emit()
                except Unsupported as error:
                    if error.stop.is_effect or not fallback.is_harmless():
                        raise
                    self.give_up(error.stop)
                    raise Unreachable from None

        return self.gather(guarded)

    @contextlib.contextmanager
    def surviving_faults(self) -> Iterator[None]:
        """A fault of the translator itself makes only the code at hand unsupported."""
        mark = self.mark()
        try:
            yield
        except (Unsupported, Unreachable, NotCompilable):
            raise
        except Exception as error:
            self.roll_back(mark)
            if isinstance(error, NotImplementedError):
                raise self.unsupported(f"uses {error}") from error
            what = f"is too much for the translator ({type(error).__name__}: {str(error)[:60]})"
            raise self.unsupported(what, "Write it more plainly") from error
