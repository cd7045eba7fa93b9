"""A plain Gymnasium environment, translated: its code, and the starts of its episodes."""

import collections
import contextlib
from collections.abc import Sequence
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from neatgym.compiler.translator import objects
from neatgym.compiler.translator.images import Image, Misfit
from neatgym.compiler.translator.program import Program
from neatgym.compiler.translator.stops import NotCompilable, Stop
from neatgym.environment.actions import ActionDecoder
from neatgym.environment.environment import Environment
from neatgym.environment.habits import Habits
from neatgym.environment.masks import MaskFormat, MaskReader, method_owner
from neatgym.environment.observations import ObservationEncoder
from neatgym.environment.wrappers import layers
from neatgym.rollout.compiled import coding, episodes
from neatgym.rollout.compiled.info_keys import InfoKeys, keys_read
from neatgym.rollout.compiled.one_hot import as_index
from neatgym.rollout.engine import Behaviour
from neatgym.rollout.gymnasium.runner import EnvRunner

FIRST_SEED = 2**28
_KEPT_BYTES = 2**26  # of starts
_KEPT_STARTS = 4096
_INFO_NUMBERS = 256  # room for a last info, besides that for an observation and a mask


class Start(NamedTuple):
    """An episode after `reset`. It has no image if only Python can play it."""

    image: Image | None
    inputs_and_flags: np.ndarray  # the observation, and then any mask
    why_not: str = ""

    @property
    def size(self) -> int:
        arrays = (self.image.words, *self.image.kept) if self.image else ()
        return sum(part.nbytes for part in arrays if type(part) is np.ndarray)


class Translation:
    """`reset` runs in Python, on a copy that is never stepped.

    Args:
        unusual: Seeds whose starts an earlier translation could not hold.
        behaviour: A user's function, for which episodes give their last observation and info.

    Raises:
        NotCompilable: Its text completes "It cannot run on the compiled engine, because ...".
    """

    def __init__(
        self,
        environment: Environment,
        habits: Habits,
        unusual: Sequence[int],
        behaviour: Behaviour | None,
    ) -> None:
        self.environment = environment
        self.habits = habits
        self.encoder = ObservationEncoder(environment.observation_space)
        self._is_index = isinstance(environment.observation_space, gym.spaces.Discrete)
        self._resetter = EnvRunner(environment)
        self._mask_format = MaskFormat(environment.action_space) if habits.masks else None
        self._starts: collections.OrderedDict[int, Start] = collections.OrderedDict()
        self._kept_bytes = 0
        try:
            with self._resetter.seeder.session():
                env = self.reset(self._resetter, FIRST_SEED)[0]
                self.layout = self._layout_for(env, behaviour)
                self.program = self._translate(env, unusual)
        except BaseException:
            self.close()
            raise

    def inputs_of(self, flat: np.ndarray) -> np.ndarray:
        """Flat observations as translated code gives them."""
        return as_index(flat) if self._is_index else flat

    def mask_reader(self, env: gym.Env) -> MaskReader | None:
        form = self._mask_format
        return MaskReader(env, form, self.environment.name) if form else None

    def reset(self, runner: EnvRunner, seed: int) -> tuple[gym.Env, np.ndarray, np.ndarray]:
        """What an episode steps, its inputs, and its mask's flags if it has a mask."""
        env, observation, info = runner.reset_alone(seed, self.habits)
        masks = self.mask_reader(env)
        return env, self.inputs_of(observation), masks.first(info) if masks else np.empty(0, bool)

    def _layout_for(self, env: gym.Env, behaviour: Behaviour | None) -> coding.Layout:
        decoder = ActionDecoder(self.environment.action_space)
        n_flags = decoder.size if self.habits.masks else 0
        n_inputs = 1 if self._is_index else self.encoder.size
        layout = coding.Layout(len(decoder.heads), n_inputs, n_flags, self._is_index)
        if n_flags and (owner := method_owner(env)) is not None:
            depth = len(list(layers(env))) - len(list(layers(owner)))
            layout = layout._replace(mask_depth=depth)
        if behaviour is not None:
            keys = keys_read(behaviour)
            _refuse_statistics(env, keys)
            size = _INFO_NUMBERS + 2 * (layout.n_inputs + n_flags)
            layout = layout._replace(ending_size=size, info_keys=keys)
        return layout

    def _translate(self, env: gym.Env, unusual: Sequence[int]) -> Program:
        environment = self.environment
        seeds = dict(enumerate(unusual, start=1))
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
            [environment.action_space, environment.observation_space, self.layout],
            self.layout.size,
            lambda count: self.reset(self._resetter, seeds.get(count, FIRST_SEED + count))[0],
            lasting,
            watched=len(seeds),
        )

    def _start(self, seed: int) -> Start:
        env, observation, flags = self.reset(self._resetter, seed)
        numbers = np.concatenate((observation, flags))
        try:
            return Start(self.program.pack(env), numbers)
        except Misfit as error:
            return Start(None, numbers, f"after reset, {error}")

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

    def close(self) -> None:
        self._resetter.close()


def _refuse_statistics(env: gym.Env, keys: InfoKeys) -> None:
    """Translated code leaves out what RecordEpisodeStatistics adds to the info."""
    for layer in layers(env):
        if isinstance(layer, gym.wrappers.RecordEpisodeStatistics) and (
            keys is None or layer._stats_key in keys
        ):
            raise NotCompilable("RecordEpisodeStatistics puts the time of the clock in it")
