"""The scopes of the functions that are being translated, and what each name stands for."""

import ast
import builtins
import dataclasses
import types
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from neatgym.compiler.translator import memory, objects, unions
from neatgym.compiler.translator.kinds import UNSET, Missing, Object, Value, cell_contents, const
from neatgym.compiler.translator.source import COMPREHENSIONS, Scope, scope_of
from neatgym.compiler.translator.stops import OUTSIDE_ADVICE

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter, Target

_CODE = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType)


@dataclass(eq=False)
class Frame:
    """One call of a function, or one run of a comprehension.

    Attributes:
        function: The live function that it is, or is written in. It gives globals and closure.
        is_library: Whether it is a shim. Messages name the user's line that called it.
        cells: The names that it captured, if their values are variables here and not constants.
        loops: Where `break` and `continue` go, for each loop that is under way.
    """

    node: ast.AST
    site: int
    function: types.FunctionType
    is_library: bool
    parent: "Frame | None" = None
    returns: "Target" = field(default_factory=list)
    loops: list[tuple["Target", "Target"]] = field(default_factory=list)
    on_yield: Callable[[Value], None] | None = None
    cells: tuple[str, ...] = ()

    @property
    def scope(self) -> Scope:
        return scope_of(self.node)

    def inner(self, node: ast.AST, site: int) -> "Frame":
        return Frame(node, site, self.function, self.is_library, self)

    def owner(self, name: str) -> "Frame | None":
        frame: Frame | None = self
        while frame is not None and name not in frame.scope.names and name not in frame.cells:
            frame = None if name in frame.scope.globals else frame.parent
        return frame

    def may_change(self, name: str) -> bool:
        """Whether a variable is assigned more than once, as far as the syntax shows."""
        owner = self.owner(name)
        stores = [
            part
            for part in (ast.walk(owner.node) if owner else ())
            if (getattr(part, "arg", None) == name and isinstance(part, ast.arg))
            or (
                isinstance(part, ast.Name)
                and part.id == name
                and not isinstance(part.ctx, ast.Load)
            )
        ]
        is_repeated = owner is not None and (owner.loops or isinstance(owner.node, COMPREHENSIONS))
        return len(stores) > 1 or bool(is_repeated and not isinstance(stores[0], ast.arg))

    def key(self, name: str) -> Hashable:
        return (self.owner(name) or self).site, name

    def open(self, e: "Emitter") -> None:
        """A variable is tracked while it has no value only once a pass has shown the need."""
        self.close(e)
        for node, name in e.notes.maybe_unset:
            if node is self.node:
                e.variables[self.site, name] = UNSET

    def close(self, e: "Emitter") -> None:
        for name in (*self.scope.names, *self.cells):
            e.variables.pop((self.site, name), None)

    def outer_value(self, name: str) -> Object:
        """What a name that is no variable of a frame stands for."""
        function = self.function
        if name in function.__code__.co_freevars:
            cell = function.__closure__[function.__code__.co_freevars.index(name)]  # type: ignore[index]
            return cell_contents(cell)
        if name in function.__globals__:
            return function.__globals__[name]
        if name == "_HAS_DEFAULT_FACTORY":
            return vars(dataclasses)[name]
        return vars(builtins).get(name, Missing.UNSET)


def external(e: "Emitter", key: Hashable, read: Callable[[], Object]) -> Value:
    """A global or the like. Data is looked at again after every reset, which may change it."""
    value = read()
    if e.frame.is_library or (isinstance(value, _CODE) or value is Missing.UNSET):
        return const(value)
    e.kinds.samples.note_outside(value)
    return memory.load_external(e, objects.External(key, read))


def outer(e: "Emitter", name: str) -> Value:
    frame = e.frame
    function = frame.function
    holder = function if name in function.__code__.co_freevars else function.__globals__
    return external(e, (id(holder), name), lambda: frame.outer_value(name))


def load_name(e: "Emitter", name: str) -> Value:
    frame = e.frame
    owner = frame.owner(name)
    if owner is None:
        value = outer(e, name)
    elif (value := e.variables.get((owner.site, name))) is None:  # type: ignore[assignment]
        e.kinds.changed |= (owner.node, name) not in e.notes.maybe_unset
        e.notes.maybe_unset[owner.node, name] = None
        value = UNSET
    return unions.when_set(e, value, lambda: e.throw(NameError))


def store_name(e: "Emitter", name: str, value: Value) -> None:
    owner = e.frame.owner(name)
    if owner is None or name in owner.cells:
        raise e.unsupported(f"assigns the global variable {name}", OUTSIDE_ADVICE)
    e.variables[owner.site, name] = value
