"""A champion against a user's own model, on the same episodes."""

from dataclasses import dataclass

from neatgym.baselines.generators import keeping_globals
from neatgym.baselines.normalizers import missing_statistics, was_normalized
from neatgym.common.scores import Scores, ScoresDict
from neatgym.environment.factory import Arguments, EnvLike
from neatgym.errors import InputError
from neatgym.policy.evaluation import environment_for, episode_seeds, score_policy
from neatgym.policy.neat_policy import PolicyLike, as_policy
from neatgym.policy.sb3_adapter import Sb3Policy, adapted, is_sb3_model
from neatgym.rollout.gymnasium.batch_policies import Predictor


@dataclass(frozen=True)
class Paired:
    """The scores of both. A side whose episodes were one and the same has a single return."""

    champion: Scores
    model: Scores

    @property
    def difference(self) -> Scores:
        """The champion's return minus the model's, episode by episode."""
        return Scores(
            returns=self.champion.returns - self.model.returns,
            lengths=self.champion.lengths - self.model.lengths,
            seed=self.champion.seed,
        )

    def to_dict(self) -> dict[str, ScoresDict]:
        """What `neatgym versus --json` prints."""
        return {
            "champion": self.champion.to_dict(),
            "model": self.model.to_dict(),
            "difference": self.difference.to_dict(),
        }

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
    model: Predictor,
    env: EnvLike | None = None,
    episodes: int = 100,
    seed: int = 0,
    env_kwargs: Arguments | None = None,
) -> Paired:
    """Score a champion and a model on the same episodes.

    Args:
        champion: A NeatPolicy, its file, or a run's folder.
        model: A Stable-Baselines3 model, a `Baseline`, or anything else with `predict`. A model
            that still has its `VecNormalize` environment is scored with that normalisation.
        env: The champion's own if None.
        episodes: How many each plays.
        seed: Of the first episode.
        env_kwargs: Passed to the environment, on top of those that the champion recorded.

    Returns:
        Both scores, and their difference.

    Raises:
        InputError: One of the two does not fit the environment, or the model has lost the
            statistics that it was trained with.
        RunError: The environment raised.
    """
    policy = as_policy(champion)
    if not callable(getattr(model, "predict", None)):
        raise InputError(f"versus() needs a model with a predict method, not {model!r}.")
    if is_sb3_model(model) and was_normalized(model) and Sb3Policy(model).normalizer is None:
        raise missing_statistics("The model")
    seeds = episode_seeds(seed, episodes)
    with keeping_globals():
        environment = environment_for(policy, env, env_kwargs)
        rival = adapted(model, environment)
        if isinstance(rival, Sb3Policy) and rival.observation_space is not None:
            policy.preprocessor.require_fit(
                rival.observation_space, rival.action_space, "the model"
            )
        return Paired(
            champion=score_policy(policy, environment, seeds),
            model=score_policy(rival, environment, seeds),
        )
