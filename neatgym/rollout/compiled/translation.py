"""A plain Gymnasium environment, translated: its code, its starts, and the check against Python."""

import collections
import contextlib
import functools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from neatgym.compiler.translator import objects
from neatgym.compiler.translator.images import Image, Misfit
from neatgym.compiler.translator.program import Program
from neatgym.compiler.translator.stops import NotCompilable, Stop
from neatgym.compiler.verification import first_difference
from neatgym.environment.actions import ActionDecoder
from neatgym.environment.environment import Environment
from neatgym.environment.habits import Habits
from neatgym.environment.observations import Observation, ObservationEncoder, Writer
from neatgym.errors import RunError
from neatgym.network.control import CHOICE, SWITCH, Head
from neatgym.rollout.compiled import coding, episodes
from neatgym.rollout.gymnasium.runner import EnvRunner

Chooser = Callable[[np.ndarray], np.ndarray]  # from a flat observation to each head's number
_FIRST_SEED = 2**28
_KEPT_BYTES = 2**26  # of starts
_KEPT_STARTS = 4096
# The trial takes this many steps or episodes, and stops early in a slow environment.
_TRIAL_STEPS = 2000
_TRIAL_EPISODES = 40
_TRIAL_LENGTH = 300
_TRIAL_SECONDS = 0.1
_FEWEST_EPISODES = 4
# Where a library sums in another order, numbers differ by about this much.
_RELATIVE, _ABSOLUTE = 1e-5, 1e-6
_WORTH_CORRECTING = 0.05  # of that


class EndlessLoop(RunError):
    """Python would take hundreds of times as long to show the same."""

    def __init__(self, name: str, stop: Stop) -> None:
        super().__init__(
            f"A step of {name} did not return within seconds of compiled code: {stop}."
        )


class Start(NamedTuple):
    """An episode after `reset`. It has no image if only Python can play it."""

    image: Image | None
    observation: np.ndarray
    why_not: str = ""

    @property
    def size(self) -> int:
        arrays = (self.image.words, *self.image.kept) if self.image else ()
        return sum(part.nbytes for part in arrays if type(part) is np.ndarray)


class Comparison(NamedTuple):
    steps: int
    difference: str = ""
    stop: Stop | None = None


class Translation:
    """`reset` runs in Python, on a copy that is never stepped. Another copy serves the check.

    `unusual` are seeds whose starts an earlier translation could not hold.

    Raises:
        NotCompilable: Its text completes "It cannot run on the compiled engine, because ...".
    """

    def __init__(self, environment: Environment, habits: Habits, unusual: Sequence[int]) -> None:
        self._unusual = unusual
        self._environment = environment
        self._habits = habits
        self._resetter = EnvRunner(environment)
        self._checker = EnvRunner(environment)
        self._decoder = ActionDecoder(environment.action_space)
        self._encoder = ObservationEncoder(environment.observation_space)
        self.n_heads = len(self._decoder.heads)
        self.n_inputs = self._encoder.size
        self._starts: collections.OrderedDict[int, Start] = collections.OrderedDict()
        self._kept_bytes = 0
        self._first_input = coding.FIRST_HEAD + self.n_heads
        try:
            self.program = self._translate()
            self._lane = episodes.SingleLane(self.program, self.n_heads, self.n_inputs)
        except BaseException:
            self.close()
            raise

    def _reset(self, runner: EnvRunner, seed: int) -> tuple[gym.Env, np.ndarray]:
        return runner.reset_alone(seed, self._habits)[:2]

    def _translate(self) -> Program:
        environment = self._environment
        spaces = environment.action_space, environment.observation_space
        seeds = dict(enumerate(self._unusual, start=1))
        with self._resetter.seeder.session():
            env = self._reset(self._resetter, _FIRST_SEED)[0]
            lasting = [
                value
                for value in environment.walk_code()
                if objects.heap_class(value) and not isinstance(value, gym.Env)
            ]
            if environment.factory.is_ready or id(env) in objects.contents(lasting):
                own = objects.contents([env])
                lasting = [v for v in lasting if own.keys().isdisjoint(objects.contents([v]))]
            return Program(
                coding.step,
                [*spaces, self._first_input],
                self._first_input + self.n_inputs,
                lambda count: self._reset(self._resetter, seeds.get(count, _FIRST_SEED + count))[0],
                lasting,
                watched=len(seeds),
            )

    def _start(self, seed: int) -> Start:
        env, observation = self._reset(self._resetter, seed)
        try:
            return Start(self.program.pack(env), observation)
        except Misfit as error:
            return Start(None, observation, f"after reset, {error}")

    def starts(self, seeds: Sequence[int]) -> list[Start]:
        """Those of recent seeds are kept."""
        kept = self._starts
        with contextlib.ExitStack() as session:
            for index, seed in enumerate([seed for seed in seeds if seed not in kept]):
                if index == 0:
                    session.enter_context(self._resetter.seeder.session())
                kept[seed] = self._start(seed)
                self._kept_bytes += kept[seed].size
        for seed in seeds:
            kept.move_to_end(seed)
        found = [kept[seed] for seed in seeds]
        while kept and (len(kept) > _KEPT_STARTS or self._kept_bytes > _KEPT_BYTES):
            self._kept_bytes -= kept.popitem(last=False)[1].size
        return found

    def why_handed_back(self, code: int, seed: int) -> Stop:
        """`code` is what the driver gave as the episode's length."""
        if code == episodes.NOT_FINITE:
            return Stop("an observation is not finite")
        if code == episodes.NO_IMAGE:
            return Stop(self.starts([seed])[0].why_not or "its state is too large")
        return self.program.stop(-code)

    def compare(self, seed: int, choose: Chooser, max_steps: int) -> Comparison:
        """Play one episode both ways, in step.

        Python takes a step only once the compiled code has come through it, so nothing that hangs
        or has effects is run in this process. Before differences of rounding can add up, the
        compiled code goes on from Python's state.
        """
        (start,) = self.starts([seed])
        lane = self._lane
        lane.begin(start.image)
        expected = np.zeros(len(lane.numbers))
        flat = expected[self._first_input :]
        (write,) = self._encoder.writers(flat[None])
        with self._checker.seeder.session():
            env, flat[:], _ = self._checker.reset_alone(seed, self._habits)
            if not np.array_equal(flat, start.observation):
                return Comparison(0, "two copies of it differ after reset with one seed")
            for step in range(1, max_steps + 1):
                heads = choose(flat)
                if (code := lane.step(heads)) < 0:
                    return Comparison(step, stop=self.why_handed_back(code, seed))
                expected[:] = lane.numbers
                try:
                    observation, reward, *ends, _ = env.step(self._decoder.single(heads))
                    expected[: coding.FIRST_HEAD] = float(reward), any(ends)
                    _write_observation(write, observation, flat, any(ends))
                except Exception as error:
                    return Comparison(step, f"Python raises {type(error).__name__} in step {step}")
                if self._difference(expected, _WORTH_CORRECTING):
                    if difference := self._difference(expected, 1):
                        return Comparison(step, f"in step {step} with seed {seed}, {difference}")
                    try:
                        lane.begin(self.program.pack(env, is_twin=True))
                    except Misfit:
                        break
                if any(ends):
                    break
        return Comparison(step)

    def _difference(self, expected: np.ndarray, share: float) -> str:
        """The first that is above this share of the tolerance, in words."""
        found = self._lane.numbers
        if expected.tobytes() == found.tobytes():
            return ""
        allowed = share * (_ABSOLUTE + _RELATIVE * np.nan_to_num(abs(expected), posinf=0))
        return first_difference(found, expected, allowed, self._names)

    @functools.cached_property
    def _names(self) -> list[str]:
        inputs = [f"input {index} of the observation" for index in range(self.n_inputs)]
        return ["the reward", "the end of the episode", *[""] * self.n_heads, *inputs]

    def _trial_episodes(self) -> Iterator[Comparison]:
        limit = min(_TRIAL_LENGTH, self._environment.limit.steps)
        if self._habits.fingerprint is not None:  # a slow environment gets shorter episodes
            limit = min(limit, max(self._habits.fingerprint.steps // 2, 20))
        time_up = time.perf_counter() + _TRIAL_SECONDS
        steps = 0
        for number in range(_TRIAL_EPISODES):
            if number >= _FEWEST_EPISODES and (
                steps > _TRIAL_STEPS or time.perf_counter() > time_up
            ):
                return
            choose = _at_random(self._decoder.heads, number, limit)
            comparison = self.compare(_FIRST_SEED - 1 - number, choose, limit)
            steps += comparison.steps
            yield comparison

    def try_out(self) -> None:
        """Compare it with Python on episodes of random actions. Raises NotCompilable."""
        stops = []
        for comparison in self._trial_episodes():
            if comparison.difference:
                raise NotCompilable(
                    f"its compiled code differs from Python: {comparison.difference}"
                )
            stops.append(comparison.stop)
            if comparison.stop and comparison.stop.is_endless:
                raise EndlessLoop(self._environment.name, comparison.stop)
            if comparison.stop and comparison.stop.advice:
                raise NotCompilable(str(comparison.stop))
        if 2 * stops.count(None) < len(stops):
            raise NotCompilable(str(collections.Counter(filter(None, stops)).most_common(1)[0][0]))

    def close(self) -> None:
        self._resetter.close()
        self._checker.close()


def _write_observation(
    write: Writer, observation: Observation, flat: np.ndarray, is_last: bool
) -> None:
    try:
        write(observation)
    except Exception:
        if not is_last:
            raise
        flat[:] = np.nan


def _at_random(heads: Sequence[Head], seed: int, steps: int) -> Chooser:
    """Most episodes hold each action for a few steps, which reaches further."""
    rng = np.random.default_rng(seed)
    columns = []
    for head in heads:
        if head.kind in (CHOICE, SWITCH):
            columns.append(rng.integers(head.width if head.kind == CHOICE else 2, size=steps))
        else:  # some are at the bounds, as a network's often are
            values = head.middle + head.half * rng.uniform(-1.2, 1.2, steps)
            columns.append(np.clip(values, head.low, head.high))
    actions = iter(np.array(columns, np.float32).T.repeat((1, 3, 1, 10)[seed % 4], axis=0))
    return lambda observation: next(actions)
