"""A genome as a Gymnasium agent."""

import os
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Discrete

from neatgym.common.scores import Scores
from neatgym.config import EnvSettings
from neatgym.environment.factory import EnvFactory, EnvLike
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.network.control import FIRST_NETWORK, act, workspace
from neatgym.storage.champion_file import Champion, Origin, read_champion, write_champion
from neatgym.storage.run_folder import CHAMPION

_FLOAT32 = np.dtype(np.float32)


class NeatPolicy:
    """An agent with Stable-Baselines3's `predict`. It never samples and has no memory.

    Attributes:
        genome: Its network.
        preprocessor: Its spaces and its observation scaling.
        env: The environment that it was made for.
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
        self.genome, self.preprocessor, self.env, self.test = genome, preprocessor, env, test
        self.origin = origin or Origin()
        self.observation_space = preprocessor.observation_space
        self.action_space = acted = preprocessor.action_space
        self._memory = workspace(preprocessor.table, genome.network)
        self._n_heads = len(preprocessor.decoder.heads)
        self._vector, self._plain = preprocessor.encoder.vector_shape, preprocessor.decoder.is_vector
        self._choices = None
        if isinstance(acted, Discrete):
            self._choices = list(np.arange(acted.n, dtype=acted.dtype) + acted.start)
            self._unread = np.empty(1, _FLOAT32)

    @classmethod
    def from_genome(cls, genome: Genome, env: EnvLike, env_kwargs: dict | None = None) -> Self:
        """An agent that feeds the genome unscaled observations."""
        facts = EnvFactory.resolve(env, env_kwargs).inspect(EnvSettings().max_steps)
        return cls(
            genome, Preprocessor(facts.observation_space, facts.action_space), EnvRecord.of(facts)
        )

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """Read a champion file, or the champion of a run's folder."""
        return cls(*read_champion(os.path.join(path, CHAMPION) if os.path.isdir(path) else path))

    def save(self, path: str | os.PathLike) -> None:
        write_champion(path, self._parts())

    def _parts(self) -> Champion:
        return Champion(self.genome, self.preprocessor, self.env, self.test, self.origin)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        """The action for one observation, or actions for a batch of them, and `state` as given."""
        if type(observation) is np.ndarray and observation.shape == self._vector:
            inputs = observation.astype(_FLOAT32)
        else:
            rows, batched = self.preprocessor.encoder.flatten(observation)
            inputs = rows.ravel()
            if batched:
                numbers = np.empty((len(rows), self._n_heads), _FLOAT32)
                act(self._memory, FIRST_NETWORK, inputs, numbers.ravel())
                return self.preprocessor.decoder.batch(numbers), state
        if self._choices is not None:
            return self._choices[act(self._memory, FIRST_NETWORK, inputs, self._unread)], state
        action = np.empty(self._n_heads, _FLOAT32)
        act(self._memory, FIRST_NETWORK, inputs, action)
        return (action if self._plain else self.preprocessor.decoder.single(action)), state

    def node_values(self, observation: Any) -> np.ndarray:
        """The value of each of `genome.nodes` for one observation; 0 for nodes not in use."""
        flat = self.preprocessor.encoder.flatten(observation)[0]
        inputs = (flat - self.preprocessor.kernel_shift) * self.preprocessor.scale
        return self.genome.network.activate(inputs, all_nodes=True)[0, 0]

    def __reduce__(self) -> tuple:
        return type(self), tuple(self._parts())

    def __repr__(self) -> str:
        hidden, connections = self.genome.size
        return f"<NeatPolicy for {self.env.id}: {hidden} hidden nodes, {connections} connections>"


PolicyLike = NeatPolicy | str | os.PathLike


def as_policy(policy: PolicyLike) -> NeatPolicy:
    return policy if isinstance(policy, NeatPolicy) else NeatPolicy.load(policy)
