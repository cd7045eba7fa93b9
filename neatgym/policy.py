"""A genome as a Gymnasium agent."""

import os
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Discrete

from neatgym.config import EnvSettings
from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.interface import Interface
from neatgym.network.control import FIRST_NETWORK, act, workspace
from neatgym.rollout.source import EnvLike, EnvSource
from neatgym.scores import Scores
from neatgym.storage.champion import Champion, Origin, read_champion, write_champion
from neatgym.storage.env_record import EnvRecord
from neatgym.storage.folder import CHAMPION

_FLOAT32 = np.dtype(np.float32)


class NeatPolicy:
    """An agent with Stable-Baselines3's `predict`. It never samples and has no memory.

    Attributes:
        genome: Its network.
        interface: Its spaces and its observation scaling.
        env: The environment that it was made for.
        test: Its score on fresh episodes of that environment, if it has been tested.
        origin: The seed, settings and library versions that it was trained with.
    """

    def __init__(
        self,
        genome: Genome,
        interface: Interface,
        env: EnvRecord,
        test: Scores | None = None,
        origin: Origin | None = None,
    ) -> None:
        if (genome.n_inputs, genome.n_outputs) != (interface.n_inputs, interface.n_outputs):
            raise InputError(
                f"The genome has {genome.n_inputs} inputs and {genome.n_outputs} outputs, "
                f"but {env.id} needs {interface.n_inputs} and {interface.n_outputs}."
            )
        self.genome, self.interface, self.env, self.test = genome, interface, env, test
        self.origin = origin or Origin()
        self.observation_space = interface.observation_space
        self.action_space = acted = interface.action_space
        self._memory = workspace(interface.table, genome.network)
        self._n_heads = len(interface.decoder.heads)
        self._vector, self._plain = interface.encoder.vector, interface.decoder.plain
        self._choices = None
        if isinstance(acted, Discrete):
            self._choices = list(np.arange(acted.n, dtype=acted.dtype) + acted.start)
            self._unread = np.empty(1, _FLOAT32)

    @classmethod
    def from_genome(cls, genome: Genome, env: EnvLike, env_kwargs: dict | None = None) -> Self:
        """An agent that feeds the genome unscaled observations."""
        facts = EnvSource.resolve(env, env_kwargs).inspect(EnvSettings().max_steps)
        return cls(
            genome, Interface(facts.observation_space, facts.action_space), EnvRecord.of(facts)
        )

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """Read a champion file, or the champion of a run's folder."""
        return cls(*read_champion(os.path.join(path, CHAMPION) if os.path.isdir(path) else path))

    def save(self, path: str | os.PathLike) -> None:
        write_champion(path, self._parts())

    def _parts(self) -> Champion:
        return Champion(self.genome, self.interface, self.env, self.test, self.origin)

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
            rows, batched = self.interface.encoder.flatten(observation)
            inputs = rows.ravel()
            if batched:
                numbers = np.empty((len(rows), self._n_heads), _FLOAT32)
                act(self._memory, FIRST_NETWORK, inputs, numbers.ravel())
                return self.interface.decoder.batch(numbers), state
        if self._choices is not None:
            return self._choices[act(self._memory, FIRST_NETWORK, inputs, self._unread)], state
        action = np.empty(self._n_heads, _FLOAT32)
        act(self._memory, FIRST_NETWORK, inputs, action)
        return (action if self._plain else self.interface.decoder.single(action)), state

    def node_values(self, observation: Any) -> np.ndarray:
        """The value of each of `genome.nodes` for one observation; 0 for nodes not in use."""
        flat = self.interface.encoder.flatten(observation)[0]
        inputs = (flat - self.interface.shift) * self.interface.scale
        return self.genome.network.activate(inputs, all_nodes=True)[0, 0]

    def __reduce__(self) -> tuple:
        return type(self), tuple(self._parts())

    def __repr__(self) -> str:
        hidden, links = self.genome.size
        return f"<NeatPolicy for {self.env.id}: {hidden} hidden nodes, {links} connections>"


PolicyLike = NeatPolicy | str | os.PathLike


def as_policy(policy: PolicyLike) -> NeatPolicy:
    return policy if isinstance(policy, NeatPolicy) else NeatPolicy.load(policy)
