"""A genome as a Gymnasium agent."""

import os
from typing import Self

import numpy as np

from neatgym.common.scores import Scores
from neatgym.environment.actions import Action
from neatgym.environment.environment import Environment
from neatgym.environment.factory import Arguments, EnvLike
from neatgym.environment.observations import Observation
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.network.control import FIRST_NETWORK, act, workspace
from neatgym.rollout.engine import Agents
from neatgym.storage.champion_file import Origin, StoredChampion, read_champion, write_champion
from neatgym.storage.outputs import require_replaceable
from neatgym.storage.run_folder import CHAMPION

_FLOAT32 = np.dtype(np.float32)


class NeatPolicy:
    """An agent with Stable-Baselines3's `predict`. It never samples and has no memory.

    Attributes:
        genome: Its network.
        preprocessor: Its spaces and its observation scaling.
        env: The record of the environment that it was made for.
        test: Its score on fresh episodes of that environment, if it has been tested.
        origin: The seed, settings and library versions that it was trained with.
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
        # `predict` takes well under a microsecond, so it looks nothing up that can be kept.
        self._memory = workspace(preprocessor.table, genome.network)
        self._n_heads = len(preprocessor.decoder.heads)
        self._vector_shape = preprocessor.encoder.vector_shape
        self._action_is_vector = preprocessor.decoder.is_vector
        self._discrete_actions = preprocessor.decoder.discrete_actions()
        self._unused_output = np.empty(1, _FLOAT32)

    @classmethod
    def from_genome(cls, genome: Genome, env: EnvLike, env_kwargs: Arguments | None = None) -> Self:
        """An agent that feeds the genome unscaled observations.

        Args:
            genome: It needs an input for each number of a flattened observation, and the outputs
                that the action space takes.
            env: An id, a function that makes an environment, or a ready one.
            env_kwargs: Passed to the environment.

        Raises:
            InputError: The environment cannot be made, or the genome does not fit it.
        """
        environment = Environment.open(env, env_kwargs)
        preprocessor = Preprocessor(environment.observation_space, environment.action_space)
        return cls(genome, preprocessor, EnvRecord.of(environment))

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
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[Action, object]:
        """Choose an action.

        Args:
            observation: One of `observation_space`, or a batch of them along a leading axis.
            state: Returned as it is.
            episode_start: Ignored.
            deterministic: Ignored, since the policy never samples.

        Returns:
            An action of `action_space`, or a batch of them, and `state`.

        Raises:
            InputError: The observation does not fit the space.
        """
        if type(observation) is np.ndarray and observation.shape == self._vector_shape:
            inputs = observation.astype(_FLOAT32)
        else:
            rows, batched = self.preprocessor.encoder.flatten(observation)
            inputs = rows.ravel()
            if batched:
                batch = np.empty((len(rows), self._n_heads), _FLOAT32)
                act(self._memory, FIRST_NETWORK, inputs, batch.ravel())
                return self.preprocessor.decoder.batch(batch), state
        if self._discrete_actions is not None:
            choice = act(self._memory, FIRST_NETWORK, inputs, self._unused_output)
            return self._discrete_actions[choice], state
        numbers = np.empty(self._n_heads, _FLOAT32)
        act(self._memory, FIRST_NETWORK, inputs, numbers)
        if self._action_is_vector:
            return numbers, state
        return self.preprocessor.decoder.single(numbers), state

    def node_values(self, observation: Observation) -> np.ndarray:
        """The value of each of `genome.nodes` for one observation; 0 for nodes not in use."""
        preprocessor = self.preprocessor
        flat, _ = preprocessor.encoder.flatten(observation)
        inputs = (flat - preprocessor.kernel_shift) * preprocessor.scale
        return self.genome.network.activate(inputs, all_nodes=True)[0, 0]

    def __reduce__(self) -> tuple:
        return type(self), (self.genome, self.preprocessor, self.env, self.test, self.origin)

    def __repr__(self) -> str:
        hidden, connections = self.genome.size
        return f"<NeatPolicy for {self.env.id}: {hidden} hidden nodes, {connections} connections>"


PolicyLike = NeatPolicy | str | os.PathLike


def as_policy(policy: PolicyLike) -> NeatPolicy:
    return policy if isinstance(policy, NeatPolicy) else NeatPolicy.load(policy)
