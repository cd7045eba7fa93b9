"""A genome as a Gymnasium agent."""

import inspect
import os
from importlib import import_module
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from neatgym.common.scores import Scores
from neatgym.config import NameSettings
from neatgym.environment.actions import Action
from neatgym.environment.environment import Environment
from neatgym.environment.factory import Arguments, EnvLike
from neatgym.environment.masks import INFO, METHOD, Mask, MaskFormat, can_mask
from neatgym.environment.observations import Observation
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.network.control import FIRST_NETWORK, act, workspace
from neatgym.policy.memory import NOT_GIVEN, Memory, checked_state
from neatgym.rollout.engine import Agents
from neatgym.storage.champion_file import Origin, StoredChampion, read_champion, write_champion
from neatgym.storage.outputs import require_replaceable
from neatgym.storage.run_folder import CHAMPION

_FLOAT32 = np.dtype(np.float32)


class NeatPolicy:
    """An agent with Stable-Baselines3's `predict`. It never samples.

    Attributes:
        genome: Its network.
        preprocessor: Its spaces and its observation scaling.
        env: The record of the environment that it was made for.
        test: Its score on fresh episodes of that environment, if it has been tested.
        origin: The seed, settings and library versions that it was trained with.
        masked: Whether it was trained with action masks, and so has to be given them.
    """

    def __init__(
        self,
        genome: Genome,
        preprocessor: Preprocessor,
        env: EnvRecord,
        test: Scores | None = None,
        origin: Origin | None = None,
    ) -> None:
        if (genome.n_inputs, genome.n_outputs) != (preprocessor.n_inputs, preprocessor.n_outputs):
            raise InputError(
                f"The genome has {genome.n_inputs} inputs and {genome.n_outputs} outputs, "
                f"but {env.id} needs {preprocessor.n_inputs} and {preprocessor.n_outputs}."
            )
        self.genome = genome
        self.preprocessor = preprocessor
        self.env = env
        self.test = test
        self.origin = origin or Origin()
        self.observation_space = preprocessor.observation_space
        self.action_space = preprocessor.action_space
        self.masked = preprocessor.masked
        # `predict` takes well under a microsecond, so it looks nothing up that can be kept.
        self._workspace = workspace(preprocessor.table, genome.network)
        self._n_heads = len(preprocessor.decoder.heads)
        self._vector_shape = preprocessor.encoder.vector_shape
        self._action_is_vector = preprocessor.decoder.is_vector
        self._discrete_actions = preprocessor.decoder.discrete_actions()
        self._unused_output = np.empty(1, _FLOAT32)
        self._n_memory = genome.network.n_memory
        self._needs_more = self.masked or self._n_memory > 0
        self._mask_format = MaskFormat(self.action_space) if can_mask(self.action_space) else None
        has_one_step_episodes = test is not None and bool((test.lengths == 1).all())
        self._memory = Memory(self._n_memory, warns=not has_one_step_episodes)

    @classmethod
    def from_genome(
        cls, genome: Genome, env: EnvLike, env_kwargs: Arguments | None = None, masked: bool = False
    ) -> Self:
        """An agent that feeds the genome unscaled observations.

        Args:
            genome: It needs an input for each number of a flattened observation, and the outputs
                that the action space takes.
            env: An id, a function that makes an environment, or a ready one.
            env_kwargs: Passed to the environment.
            masked: Make an agent that needs the environment's action masks.

        Raises:
            InputError: The environment cannot be made, or the genome does not fit it.
        """
        environment = Environment.open(env, env_kwargs)
        spaces = environment.observation_space, environment.action_space
        policy = cls(genome, Preprocessor(*spaces, masked=masked), EnvRecord.of(environment))
        names = NameSettings(inputs=[*genome.input_names], actions=[*genome.output_names])
        policy.env = policy.env.named(environment, names)
        return policy

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """Read a champion file, or the champion of a run's folder.

        Raises:
            InputError: The file is missing or damaged, or of a newer release.
        """
        stored = read_champion(os.path.join(path, CHAMPION) if os.path.isdir(path) else path)
        genome = Genome(stored.genes, stored.regions)
        return cls(genome, stored.preprocessor, stored.env, stored.test, stored.origin)

    def save(self, path: str | os.PathLike) -> None:
        """Write one JSON file, without the environment's credentials.

        Raises:
            InputError: `path` is read-only, source code, or one of a run's own files.
        """
        require_replaceable(path)
        write_champion(path, self.to_stored())

    def to_stored(self) -> StoredChampion:
        genome = self.genome
        return StoredChampion(
            genome.genes, genome.regions, self.preprocessor, self.env, self.test, self.origin
        )

    def to_agents(self) -> Agents:
        """What an engine plays."""
        return Agents(self.preprocessor, self.genome.network)

    def predict(
        self,
        observation: Observation,
        state: object = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = True,
        action_masks: Mask | None = None,
    ) -> tuple[Action, object]:
        """Choose an action.

        Args:
            observation: One of `observation_space`, or a batch of them along a leading axis.
            state: What the last call returned, or None at the first step of an episode.
            episode_start: True for each observation that is the first of its episode. That clears
                its row of `state`.
            deterministic: Ignored, since the policy never samples.
            action_masks: The allowed actions, for each observation of a batch.

        Returns:
            An action of `action_space`, or a batch of them, and the next state: each node's value,
            as float32 (batch, nodes). A policy without memory returns `state` as it is.

        Raises:
            InputError: An argument does not fit, or the policy needs masks and got none.
        """
        if action_masks is not None or self._needs_more:
            return self._predict_in_full(observation, state, episode_start, action_masks)
        if state is NOT_GIVEN:
            state = None
        if type(observation) is np.ndarray and observation.shape == self._vector_shape:
            return self._act_once(observation.astype(_FLOAT32)), state
        rows, batched = self.preprocessor.encoder.flatten(observation)
        x = rows.ravel()
        return self._act_on_batch(x, len(rows)) if batched else self._act_once(x), state

    # Leaving `state` out means None, but only then may the caller have forgotten it.
    predict.__signature__ = inspect.signature(predict)  # type: ignore[attr-defined]
    predict.__defaults__ = NOT_GIVEN, None, True, None

    def _predict_in_full(
        self,
        observation: Observation,
        state: object,
        episode_start: ArrayLike | None,
        action_masks: Mask | None,
    ) -> tuple[Action, object]:
        """`predict` with memory, masks or both."""
        if type(observation) is np.ndarray and observation.shape == self._vector_shape:
            rows, batched = observation[None], False
        else:
            rows, batched = self.preprocessor.encoder.flatten(observation)
        blocks = [rows]
        if self._n_memory:
            is_masked_batch = batched and action_masks is not None
            memory = self._memory.state_for(state, episode_start, len(rows), is_masked_batch)
            blocks.append(memory)
        if action_masks is not None or self.masked:
            blocks.append(self._flags(action_masks, len(rows)))
        x = np.concatenate(blocks, axis=None, dtype=_FLOAT32, casting="unsafe")
        action = self._act_on_batch(x, len(rows)) if batched else self._act_once(x)
        if not self._n_memory:
            return action, None if state is NOT_GIVEN else state
        memory.ravel()[:] = x[rows.size : rows.size + memory.size]
        return action, memory

    def _flags(self, action_masks: Mask | None, batch: int) -> np.ndarray:
        if action_masks is None:
            raise InputError(
                "This policy was trained with action masks, and would choose masked actions "
                f"without them. Pass action_masks={INFO}, or what the environment's {METHOD} gives."
            )
        form = self._mask_format
        if form is None:
            raise InputError("action_masks is only for Discrete and MultiDiscrete actions.")
        try:
            return form.batch(action_masks, batch)
        except ValueError as error:
            raise InputError(f"action_masks cannot be used: {error}. {form.expected}") from None

    def _act_once(self, x: np.ndarray) -> Action:
        if self._discrete_actions is not None:
            return self._discrete_actions[
                act(self._workspace, FIRST_NETWORK, x, self._unused_output)
            ]
        numbers = np.empty(self._n_heads, _FLOAT32)
        act(self._workspace, FIRST_NETWORK, x, numbers)
        return numbers if self._action_is_vector else self.preprocessor.decoder.single(numbers)

    def _act_on_batch(self, x: np.ndarray, batch: int) -> Action:
        numbers = np.empty((batch, self._n_heads), _FLOAT32)
        act(self._workspace, FIRST_NETWORK, x, numbers.ravel())
        return self.preprocessor.decoder.batch(numbers)

    def node_values(self, observation: Observation, state: ArrayLike | None = None) -> np.ndarray:
        """The value of each of `genome.nodes` for one observation; 0 for nodes not in use.

        Args:
            observation: One of `observation_space`.
            state: For a policy with memory, the values of the previous step, as this method or
                `predict` returned them. None at the first step of an episode.
        """
        preprocessor = self.preprocessor
        network = self.genome.network
        flat, _ = preprocessor.encoder.flatten(observation)
        inputs = (flat - preprocessor.kernel_shift) * preprocessor.scale
        if not self._n_memory:
            return network.activate(inputs, all_nodes=True)[0, 0]
        return network.step(inputs, checked_state(state, 1, self._n_memory)[None])[1][0, 0]

    def __reduce__(self) -> tuple:
        return type(self), (self.genome, self.preprocessor, self.env, self.test, self.origin)

    def _repr_svg_(self) -> str:
        """Its drawing, which a notebook shows."""
        return import_module("neatgym.viz.drawing").notebook_svg(self)

    def __repr__(self) -> str:
        hidden, connections = self.genome.size
        return f"<NeatPolicy for {self.env.id}: {hidden} hidden nodes, {connections} connections>"


PolicyLike = NeatPolicy | str | os.PathLike


def as_policy(policy: PolicyLike) -> NeatPolicy:
    return policy if isinstance(policy, NeatPolicy) else NeatPolicy.load(policy)
