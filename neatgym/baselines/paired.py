"""A champion against a user's own model, on the same episodes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from neatgym.baselines.sb3_models import Baseline
from neatgym.common.scores import Scores
from neatgym.environment.factory import EnvLike
from neatgym.policy.evaluation import env_for, evaluate
from neatgym.policy.neat_policy import PolicyLike, as_policy


@dataclass(frozen=True)
class Paired:
    champion: Scores
    model: Scores

    @property
    def difference(self) -> Scores:
        """The champion's return minus the model's, episode by episode."""
        ours, theirs = self.champion, self.model
        return Scores(ours.returns - theirs.returns, ours.lengths - theirs.lengths, ours.seed)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name).to_dict() for name in ("champion", "model", "difference")}

    def __str__(self) -> str:
        gaps = self.difference.returns
        return (
            f"Champion    {self.champion}\nModel       {self.model}\n"
            f"Difference  {self.difference}\n"
            f"The champion wins {(gaps > 0).sum()}, ties {(gaps == 0).sum()} "
            f"and loses {(gaps < 0).sum()}."
        )


def versus(
    champion: PolicyLike,
    model: Any,
    env: EnvLike | None = None,
    episodes: int = 100,
    seed: int = 0,
    env_kwargs: Mapping[str, Any] | None = None,
) -> Paired:
    """Score both on the champion's environment, or on `env`.

    `model` is a Stable-Baselines3 model, a `Baseline`, or anything else with `predict`. A model
    that still has its `VecNormalize` environment is scored with that normalisation.
    """
    policy = as_policy(champion)
    source = env_for(policy, env, env_kwargs).source
    if hasattr(model, "get_vec_normalize_env"):
        model = Baseline(model, model.get_vec_normalize_env())
    if isinstance(model, Baseline):
        policy.preprocessor.require_fit(
            model.model.observation_space, model.model.action_space, "the model"
        )
    return Paired(*(evaluate(agent, source, episodes, seed) for agent in (policy, model)))
