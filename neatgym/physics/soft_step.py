"""Advances a `SoftModel` in time."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple, Self

from neatgym.physics.flow import Variables, repeat
from neatgym.physics.kinematics import Factor
from neatgym.physics.soft_forces import Dynamics, dynamics, row_counts
from neatgym.physics.soft_model import Integrator, SoftModel
from neatgym.physics.vectors import Mask, Number, Numbers, equal, plus, where

_Evaluate = Callable[[Numbers, Numbers], Dynamics]


class State(NamedTuple):
    """The last two only start the next step's search for the same quantities."""

    position: Numbers
    speeds: Numbers
    acceleration: Numbers
    forces: Numbers  # of limits and contacts

    @classmethod
    def at(cls, model: SoftModel, position: Numbers, speeds: Numbers) -> Self:
        return cls(position, speeds, [0.0] * len(speeds), [0.0] * sum(row_counts(model)))

    @classmethod
    def unpacked(cls, model: SoftModel, numbers: Numbers) -> Self:
        size = len(model.mechanism.joints)
        parts = [numbers[first : first + size] for first in range(0, 3 * size, size)]
        return cls(parts[0], parts[1], parts[2], numbers[3 * size :])

    def packed(self) -> list[Number]:
        return list(itertools.chain(*self))


class Derived(NamedTuple):
    """What MuJoCo's data holds after a step. It is from the last evaluation of the forces."""

    position: Numbers
    constraint_forces: Numbers  # on the joints


def advance(
    model: SoftModel, state: State, controls: Numbers, steps: int, live: Mask
) -> tuple[State, Derived]:
    guesses = iter(state.forces)
    forces = [
        Variables(list(itertools.islice(guesses, count)), in_memory=True)
        for count in row_counts(model)
    ]
    last_position = Variables(state.position)
    constraint_forces = Variables(state.acceleration)

    def evaluate(position: Numbers, speeds: Numbers) -> Dynamics:
        found = dynamics(model, position, speeds, controls, forces, live)
        last_position.set(position)
        constraint_forces.set(plus(found.total_forces(), -1.0, found.free_forces))
        return found

    step = functools.partial(_STEPS[model.integrator], model, evaluate)
    motion = [Variables(part) for part in (state.position, state.speeds, state.acceleration)]
    with repeat(steps):
        for variables, numbers in zip(motion, step(*(part.get() for part in motion))):
            variables.set(numbers)
    position, speeds, acceleration = (part.get() for part in motion)
    found_forces = [force for variables in forces for force in variables.get()]
    # The midpoint rule stands in for Runge-Kutta, whose last evaluation is at the step's end.
    evaluated = position if model.integrator is Integrator.MIDPOINT else last_position.get()
    derived = Derived(evaluated, constraint_forces.get())
    return State(position, speeds, acceleration, found_forces), derived


_Motion = tuple[Numbers, Numbers, Numbers]


def _euler(
    model: SoftModel, evaluate: _Evaluate, position: Numbers, speeds: Numbers, _: Numbers
) -> _Motion:
    found = evaluate(position, speeds)
    acceleration = found.acceleration
    if any(joint.damping for joint in model.mechanism.joints):
        matrix = [list(line) for line in found.mass_matrix]
        for index, joint in enumerate(model.mechanism.joints):
            matrix[index][index] += model.time_step * joint.damping
        factor = Factor(matrix)
        acceleration = factor.motion(factor.whiten(found.total_forces()))
    speeds = plus(speeds, model.time_step, acceleration)
    return plus(position, model.time_step, speeds), speeds, acceleration


def _runge_kutta(
    model: SoftModel, evaluate: _Evaluate, position: Numbers, speeds: Numbers, _: Numbers
) -> _Motion:
    size = len(position)
    start = [*position, *speeds]
    trial = Variables(start)
    change = Variables([0.0] * len(start))
    with repeat(4) as stage:
        here = trial.get()
        slope = [*here[size:], *evaluate(here[:size], here[size:]).acceleration]
        weight = where(equal(stage, 0.0) | equal(stage, 3.0), 1 / 6, 1 / 3)
        change.set(plus(change.get(), weight, slope))
        trial.set(plus(start, model.time_step * where(stage < 2.0, 0.5, 1.0), slope))
    end = plus(start, model.time_step, change.get())
    return end[:size], end[size:], change.get()[size:]


def _midpoint(
    model: SoftModel, evaluate: _Evaluate, position: Numbers, speeds: Numbers, earlier: Numbers
) -> _Motion:
    """The speeds at the middle of the step are foreseen from the last step's acceleration."""
    half = model.time_step / 2
    middle = plus(position, half, speeds)
    acceleration = evaluate(middle, plus(speeds, half, earlier)).acceleration
    speeds = plus(speeds, model.time_step, acceleration)
    return plus(middle, half, speeds), speeds, acceleration


_STEPS = {
    Integrator.EULER: _euler,
    Integrator.RUNGE_KUTTA: _runge_kutta,
    Integrator.MIDPOINT: _midpoint,
}
