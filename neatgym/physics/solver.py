"""Finds the forces of contacts, limits and motors, by projected Gauss-Seidel."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from neatgym.physics.flow import Variable, Variables, if_any, keep, while_any
from neatgym.physics.kinematics import Factor
from neatgym.physics.vectors import Mask, Number, Numbers, at_least, clip, dot, plus, where

_TINY = 1e-12


class Row(NamedTuple):
    """One force, which tries to make `motion + softness * force` equal to `target`.

    Attributes:
        mix: The direction of the force and the motion, as a sum of its constraint's directions.
        friction: If given, the force is bounded by this times that of the constraint's first row.
    """

    mix: tuple[float, ...]
    target: Number = 0.0
    softness: Number = 0.0
    low: Number = 0.0
    high: Number = math.inf
    friction: float | None = None


class Constraint(NamedTuple):
    """Rows that share one or two directions. A direction is a Jacobian: a number for each joint."""

    directions: Sequence[Numbers]
    rows: Sequence[Row]


class _Prepared(NamedTuple):
    active: Mask
    forces: Variables
    last_steps: Variables  # by which the last pass changed them
    directions: list[Numbers]  # whitened
    coupling: list[Numbers]  # the motion in each direction, for a unit force in each
    rows: list[Row]
    gains: Numbers  # each row's force for a unit of error; 0 where it is not active


class Solver:
    """One problem. Its motion is an acceleration, a velocity or a displacement.

    Each lane stops by itself, so its result does not depend on the other lanes.

    Args:
        factor: Of the mass matrix.
        forces: On the joints, from all but the constraints.
        live: The lanes whose result matters. The others never make a constraint cost time.
    """

    def __init__(self, factor: Factor, forces: Numbers, live: Mask) -> None:
        self._factor = factor
        self._live = live
        self._whitened = Variables(factor.whiten(forces))
        self._constraints: list[_Prepared] = []

    def add(self, active: Mask, forces: Variables, build: Callable[[], Constraint]) -> None:
        """Add a constraint. Its code, that of `build` included, runs only if some lane needs it.

        `forces` holds the first guess for each row, and after `solve` the result.
        """
        active = active & self._live
        forces.set([where(active, force, 0.0) for force in forces.get()])
        with if_any(active):
            constraint = build()
            directions = [self._factor.whiten(jacobian) for jacobian in constraint.directions]
            coupling = [[dot(a, b) for b in directions] for a in directions]
            gains = []
            for row in constraint.rows:
                response = dot(row.mix, [dot(row.mix, line) for line in coupling]) + row.softness
                gains.append(keep(where(active, 1.0 / at_least(response, _TINY), 0.0)))
            prepared = _Prepared(
                active,
                forces,
                Variables([0.0] * len(gains), in_memory=True),
                [[keep(x) for x in direction] for direction in directions],
                [[keep(x) for x in line] for line in coupling],
                [_kept(row, active) for row in constraint.rows],
                gains,
            )
            self._apply(prepared, forces.get())
        self._constraints.append(prepared)

    def solve(self, max_passes: Number, tolerance: float) -> list[Number]:
        """The motion of the joints, once a pass changes that of the rows by less than tolerance.

        Light limbs under a heavy body converge slowly. So each pass starts by repeating a share of
        the last one's change: the ratio by which the squared change has just fallen.
        """
        passes_left = Variable(where(self._live, max_passes if self._constraints else 0.0, 0.0))
        last_step = Variables([0.0] * len(self._whitened.items))
        last_size = Variable(0.0)
        momentum = Variable(0.0)
        with while_any(lambda: passes_left.get() > 0.0) as going:
            carried = where(going, momentum.get(), 0.0)
            start = self._whitened.get()
            self._whitened.set(plus(start, carried, last_step.get()))
            size = Variable(0.0)
            for constraint in self._constraints:
                with if_any(constraint.active & going):
                    size.set(size.get() + self._relax(constraint, going, carried))
            last_step.set(plus(self._whitened.get(), -1.0, start))
            momentum.set(where(size.get() < last_size.get(), size.get() / last_size.get(), 0.0))
            last_size.set(size.get())
            passes_left.set(where(size.get() > tolerance**2, passes_left.get() - 1.0, 0.0))
        return self._factor.motion(self._whitened.get())

    def _relax(self, constraint: _Prepared, going: Mask, momentum: Number) -> Number:
        """Returns the square of about how much it changed the motion."""
        whitened = self._whitened.get()
        motions = [dot(direction, whitened) for direction in constraint.directions]
        start = constraint.forces.get()
        forces = plus(start, momentum, constraint.last_steps.get())
        changes: list[Number] = []
        for index, (row, gain) in enumerate(zip(constraint.rows, constraint.gains)):
            old = forces[index]
            gain = where(going, gain, 0.0)
            wanted = old + gain * (row.target - row.softness * old) - gain * dot(row.mix, motions)
            if row.friction is None:
                forces[index] = clip(wanted, row.low, row.high)
            else:
                grip = row.friction * forces[0]
                forces[index] = clip(wanted, -grip, grip)
            changes.append(forces[index] - old)
            responses = [dot(row.mix, line) for line in constraint.coupling]
            motions = plus(motions, changes[-1], responses)
        constraint.forces.set(forces)
        constraint.last_steps.set(plus(forces, -1.0, start))
        self._apply(constraint, changes)
        response = constraint.coupling[0][0]
        return response * response * dot(changes, changes)

    def _apply(self, constraint: _Prepared, forces: Numbers) -> None:
        whitened = self._whitened.get()
        for index, direction in enumerate(constraint.directions):
            force = dot([row.mix[index] for row in constraint.rows], forces)
            whitened = plus(whitened, force, direction)
        self._whitened.set(whitened)


def _kept(row: Row, active: Mask) -> Row:
    return row._replace(
        target=keep(where(active, row.target, 0.0)),
        softness=keep(row.softness),
        low=keep(row.low),
        high=keep(row.high),
    )


def only_joint(index: int, size: int, value: Number = 1.0) -> list[Number]:
    """The direction in which one joint moves alone."""
    return [value if other == index else 0.0 for other in range(size)]


def rubbing(directions: Sequence[Numbers], friction: float) -> Constraint:
    """A hard contact with Coulomb friction, from its normal and its tangent."""
    return Constraint(directions, [Row((1.0, 0.0)), Row((0.0, 1.0), friction=friction)])
