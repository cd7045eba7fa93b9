"""Trains an environment's seeds, prunes and scores their champions, and writes the median one."""

from neatgym import NeatPolicy, Trainer, evaluate
from neatgym.common.formatting import compact
from neatgym.common.scores import Scores
from neatgym.pruning import prune
from shipped_agents.plans import Plan, file_of

COLUMNS = ("Environment", "Median", "Worst", "Seed", "Hidden / connections", "Steps", "Seconds")


def _pruned_and_scored(champion: NeatPolicy, plan: Plan) -> NeatPolicy:
    if not plan.pruning_episodes:
        return champion
    pruned = prune(champion, episodes=plan.pruning_episodes)
    pruned.test = evaluate(pruned, episodes=plan.episodes)
    return pruned


def _merit(champion: NeatPolicy) -> tuple[float, int]:
    """Of two with the same score, the smaller is better."""
    _, connections = champion.genome.size
    return champion.test.mean, -connections


def train_agent(env_id: str, plan: Plan) -> list[str]:
    """Overwrite the environment's file in agents/, and return its cells for `COLUMNS`."""
    results = [
        Trainer(env_id, seed=seed).train(seconds=plan.seconds, steps=plan.steps, target=plan.target)
        for seed in range(plan.seeds)
    ]
    champions = [_pruned_and_scored(result.champion, plan) for result in results]
    champions.sort(key=_merit)
    worst = champions[0]
    median = champions[len(champions) // 2]
    median.save(file_of(env_id))
    hidden_nodes, connections = median.genome.size
    return [
        env_id,
        f"{median.test.mean:.2f}",
        f"{worst.test.mean:.2f}",
        str(median.origin.seed),
        f"{hidden_nodes} / {connections}",
        compact(max(result.env_steps for result in results)),
        f"{max(result.total_seconds for result in results):.1f}",
    ]


def score_agent(env_id: str, plan: Plan) -> Scores:
    return evaluate(NeatPolicy.load(file_of(env_id)), episodes=plan.episodes)
