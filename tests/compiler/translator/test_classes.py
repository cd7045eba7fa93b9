import abc
import copy
import dataclasses
import enum
import functools
from types import SimpleNamespace
from typing import NamedTuple

from agreement import agree


class Shape(abc.ABC):
    sides = 0
    hit = False

    def __init__(self, size):
        self.__size = size

    @property
    def size(self):
        return self.__size

    @size.setter
    def size(self, size):
        self.__size = max(size, 0)

    @abc.abstractmethod
    def area(self): ...

    @classmethod
    def unit(cls):
        return cls(1)

    @staticmethod
    def half(value):
        return value / 2

    @functools.cached_property
    def first_area(self):
        return self.area()


class Square(Shape):
    sides = 4

    def area(self):
        return self.size**2


class Triangle(Square):
    def area(self):
        return self.half(super().area())


def test_inheritance_properties_and_class_attributes():
    def use(shapes, n):
        shapes.append(Triangle.unit() if n else Square(2.5))
        before = [shape.first_area for shape in shapes]
        for shape in shapes:
            shape.size -= n
            if shape.size == 0:
                shape.hit = True
        return [
            (shape.area(), shape.first_area, shape.sides, shape.hit, isinstance(shape, Triangle))
            for shape in shapes
        ], before

    agree(use, ([Square(3), Triangle(1)], 2), ([], 0))


class Vector:
    __slots__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Vector(factor * self.x, factor * self.y)

    def __eq__(self, other):
        return (self.x, self.y) == (other.x, other.y)

    def __iter__(self):
        yield self.x
        yield self.y

    def __call__(self, axis):
        return getattr(self, axis)


def test_special_methods():
    def use(a, axis):
        a += 2 * Vector(1, 0.5)
        return tuple(a), a != Vector(3, 3.0), a(axis), a in [Vector(0, 0), Vector(3, 3)]

    agree(use, (Vector(1, 2), "x"), (Vector(0.5, 0), "y"))


@dataclasses.dataclass
class Item:
    weight: float
    count: int = 1
    tags: list = dataclasses.field(default_factory=list)

    def __post_init__(self):
        self.total = self.weight * self.count


@dataclasses.dataclass(frozen=True, order=True)
class Cell:
    x: int
    y: int


class Point(NamedTuple):
    x: int
    y: int = 0

    def moved(self, by):
        return self._replace(x=self.x + by)


def test_dataclasses_and_named_tuples():
    def use(item, n):
        made = Item(0.5, count=n)
        made.tags.append(n)
        changed = dataclasses.replace(item, count=n)
        twin = copy.deepcopy(made)
        made.tags.clear()
        cells = {Cell(n, 1), Cell(1, n)}
        space = SimpleNamespace(at=Point(n).moved(2))
        return (
            made.total,
            changed.total,
            twin.tags,
            item == changed,
            len(cells),
            min(cells).y,
            space.at,
        )

    agree(use, (Item(2.0), 1), (Item(1.5, 2, [3]), 4))


class Move(enum.Enum):
    LEFT = (-1, 0)
    RIGHT = (1, 0)

    @property
    def back(self):
        return Move.LEFT if self is Move.RIGHT else Move.RIGHT


class Action(enum.IntEnum):
    WAIT = 0
    TURN = 1


def test_enums():
    costs = {Move.LEFT: 1, Move.RIGHT: [2.5]}

    def use(move, action):
        if action == Action.TURN:
            move = move.back
        chosen = Action(action)
        return (
            move,
            move.value[0],
            move.name,
            chosen + 1,
            costs[move],
            list(Move)[chosen],
            Action["WAIT"],
        )

    agree(use, (Move.LEFT, 0), (Move.LEFT, 1), (Move.RIGHT, 1), (Move.RIGHT, 2))


class Lazy:
    def update(self, value):
        change = value - self.last if hasattr(self, "last") else None
        self.last = value
        return change


def test_an_attribute_that_step_sets_first():
    agree(lambda lazy, n: (lazy.update(n), lazy.update(2.5), Lazy().update(n)), (Lazy(), 1))


def test_names_in_an_instances_dict():
    def use(lazy, n):
        if n:
            vars(lazy)["last"] = n
        return "last" in lazy.__dict__, "update" in lazy.__dict__, vars(lazy).get("last")

    agree(use, (Lazy(), 0), (Lazy(), 2))


class Link:
    def __init__(self, value, following=None):
        self.value, self.following = value, following


def test_objects_that_refer_to_their_own_class():
    def total(link, n):
        for value in range(n):
            link = Link(value, link)
        result = 0
        while link is not None:
            result, link = result + link.value, link.following
        return result

    agree(total, (Link(0.5, Link(2)), 4), (Link(1), 0))
