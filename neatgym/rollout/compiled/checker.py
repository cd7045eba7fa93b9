"""Plays episodes of a translation and of its environment in step, and compares them."""

import collections
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from neatgym.compiler.translator.images import Misfit
from neatgym.compiler.translator.stops import NotCompilable, Stop
from neatgym.compiler.verification import first_difference
from neatgym.environment.actions import ActionDecoder
from neatgym.environment.masks import MaskFormat, MaskReader
from neatgym.errors import RunError
from neatgym.network.control import CHOICE, SWITCH, Head
from neatgym.rollout.compiled import coding
from neatgym.rollout.compiled.endings import write_ending
from neatgym.rollout.compiled.episodes import SingleLane
from neatgym.rollout.compiled.translation import FIRST_SEED, Translation
from neatgym.rollout.gymnasium.runner import EnvRunner

# From the inputs and the flags of its mask to each head's number.
Chooser = Callable[[np.ndarray, np.ndarray], np.ndarray]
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


class Comparison(NamedTuple):
    steps: int
    difference: str = ""
    stop: Stop | None = None


class Checker:
    """Holds a copy of the environment, so close it when done."""

    def __init__(self, translation: Translation) -> None:
        self.translation = translation
        self._environment = environment = translation.environment
        self._layout = layout = translation.layout
        self._runner = EnvRunner(environment)
        self._decoder = ActionDecoder(environment.action_space)
        self._lane = SingleLane(translation.program, layout)
        self._expected = np.zeros(layout.size)  # the numbers as Python gives them
        self._inputs = self._expected[layout.first_input : layout.first_flag]
        self._flags = self._expected[layout.first_flag : layout.first_of_ending]
        self._flat = np.zeros(translation.encoder.size)
        (self._write_flat,) = translation.encoder.writers(self._flat[None])

    def compare(self, seed: int, choose: Chooser, max_steps: int) -> Comparison:
        """Play one episode both ways, in step.

        Python takes a step only once the compiled code has come through it, so nothing that hangs
        or has effects is run in this process. Before differences of rounding can add up, the
        compiled code goes on from Python's state.
        """
        translation = self.translation
        lane = self._lane
        (start,) = translation.starts([seed])
        lane.begin(start.image, max_steps)
        with self._runner.seeder.session():
            env, self._inputs[:], self._flags[:] = translation.reset(self._runner, seed)
            if not np.array_equal(np.append(self._inputs, self._flags), start.inputs_and_flags):
                return Comparison(0, "two copies of it differ after reset with one seed")
            masks = translation.mask_reader(env)
            for step in range(1, max_steps + 1):
                heads = choose(self._inputs, self._flags)
                if (code := lane.step(heads)) < 0:
                    return Comparison(step, stop=translation.why_handed_back(code, seed))
                self._expected[:] = lane.numbers
                try:
                    result = env.step(self._decoder.single(heads))
                    self._expect(result, masks, is_last=step == max_steps)
                except Exception as error:
                    return Comparison(step, f"Python raises {type(error).__name__} in step {step}")
                if self._difference(_WORTH_CORRECTING):
                    if difference := self._difference(1):
                        return Comparison(step, f"in step {step} with seed {seed}, {difference}")
                    try:
                        lane.begin(translation.program.pack(env, is_twin=True), max_steps - step)
                    except Misfit:
                        break
                if self._expected[coding.ENDED]:
                    break
        return Comparison(step)

    def _expect(self, result: tuple, masks: MaskReader | None, is_last: bool) -> None:
        """Write what `coding.step` should have made of a step."""
        observation, reward, terminated, truncated, info = result
        layout = self._layout
        expected = self._expected
        has_ended = bool(terminated) or bool(truncated) or is_last
        expected[coding.REWARD] = float(reward)
        expected[coding.ENDED] = has_ended
        try:
            self._write_flat(observation)
            self._inputs[:] = self.translation.inputs_of(self._flat)
        except Exception:
            if not has_ended:
                raise
            self._inputs[:] = np.nan
        if masks and not has_ended:
            self._flags[:] = masks.next(info)
        if has_ended and layout.ending_size:
            write_ending(observation, info, layout.info_keys, expected, layout.first_of_ending)

    def _difference(self, share: float) -> str:
        """The first that is above this share of the tolerance, in words."""
        expected = self._expected
        found = self._lane.numbers
        if expected.tobytes() == found.tobytes():
            return ""
        layout = self._layout
        allowed = share * (_ABSOLUTE + _RELATIVE * np.nan_to_num(abs(expected), posinf=0))
        names = ["the reward", "the end of the episode", *[""] * layout.n_heads]
        names += [f"input {index} of the observation" for index in range(layout.n_inputs)]
        names += [f"flag {index} of the action mask" for index in range(layout.n_flags)]
        names += ["a part of the last observation or info"] * layout.ending_size
        return first_difference(found, expected, allowed, names)

    def _trial_episodes(self) -> Iterator[Comparison]:
        fingerprint = self.translation.habits.fingerprint
        limit = min(_TRIAL_LENGTH, self._environment.limit.steps)
        if fingerprint is not None:  # a slow environment gets shorter episodes
            limit = min(limit, max(fingerprint.steps // 2, 20))
        time_up = time.perf_counter() + _TRIAL_SECONDS
        steps = 0
        for number in range(_TRIAL_EPISODES):
            if number >= _FEWEST_EPISODES and (
                steps > _TRIAL_STEPS or time.perf_counter() > time_up
            ):
                return
            if self._layout.n_flags:
                choose = _allowed_at_random(MaskFormat(self._environment.action_space), number)
            else:
                choose = _at_random(self._decoder.heads, number, limit)
            comparison = self.compare(FIRST_SEED - 1 - number, choose, limit)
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
        self._runner.close()
        self.translation.close()


def _allowed_at_random(form: MaskFormat, seed: int) -> Chooser:
    rng = np.random.default_rng(seed)
    return lambda inputs, flags: form.draw(flags, rng).astype(np.float32)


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
    return lambda inputs, flags: next(actions)
