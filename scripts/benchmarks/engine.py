"""Gymnasium engine, against a bare loop running on each core at once.

Measures steps a second with no regions on seed 0, with local workers and on a local Dask cluster.
The cost of a step depends on the actions, so the bare loop runs both with random actions and with
those of the run's own genomes.

    python scripts/benchmark.py engine
"""

from support.processes import in_fresh_processes
from support.tables import print_result

from benchmarks.bare_loop import random_action_rate, record_actions, recorded_action_rate
from benchmarks.throughput import steps_a_second
from benchmarks.workloads import CARTPOLE, LANDER
from neatgym import NeatPolicy, Trainer
from neatgym.common.formatting import compact
from neatgym.rollout.gymnasium.pools import core_count
from neatgym.storage.metrics import Stats

ENVS = (CARTPOLE, "Swimmer-v5", "BipedalWalker-v3", LANDER)
SECONDS = 30
BARE_SECONDS = 3
SAMPLE_EVERY = 10  # of each generation's genomes
RECORDED_EPISODES = 45  # or somewhat more, spread evenly over the sample


def train_and_sample(env_id: str) -> tuple[float, list[NeatPolicy]]:
    """Steps a second, and some policies of every generation."""
    trainer = Trainer(env_id, engine="gymnasium", recipe=False)
    policies = []

    def sample_until_time(stats: Stats) -> bool:
        champion = trainer.champion
        for genome in trainer.population.genomes[::SAMPLE_EVERY]:
            policies.append(NeatPolicy(genome, champion.preprocessor, champion.env))
        return stats.search_seconds >= SECONDS

    return steps_a_second(trainer, sample_until_time), policies


def bare_rate_with_random_actions(env_id: str) -> float:
    return sum(in_fresh_processes(core_count(), random_action_rate, env_id, BARE_SECONDS))


def bare_rate_with_actions_of(policies: list[NeatPolicy], env_id: str) -> float:
    chosen = policies[:: max(1, len(policies) // RECORDED_EPISODES)]
    episodes = [record_actions(policy, env_id, seed) for seed, policy in enumerate(chosen)]
    return sum(in_fresh_processes(core_count(), recorded_action_rate, env_id, episodes))


def compare_local_workers(env_id: str) -> float:
    """Print the comparison, and return the engine's steps a second."""
    before = bare_rate_with_random_actions(env_id)
    rate, policies = train_and_sample(env_id)
    after = bare_rate_with_random_actions(env_id)
    random = (before + after) / 2
    recorded = bare_rate_with_actions_of(policies, env_id)
    print_result(
        env_id,
        f"{compact(rate)}/s = {rate / random:.0%} of {compact(random)}/s with random actions, "
        f"{rate / recorded:.0%} of {compact(recorded)}/s with those of its own genomes",
    )
    return rate


def rate_on_dask(env_id: str) -> float:
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=core_count(), threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        address = cluster.scheduler_address
        trainer = Trainer(env_id, engine="gymnasium", recipe=False, cluster=address)
        return steps_a_second(trainer, lambda stats: stats.search_seconds >= SECONDS)


def run(seeds: range) -> None:
    local_rates = {env_id: compare_local_workers(env_id) for env_id in ENVS}
    rate = rate_on_dask(LANDER)
    print_result(
        f"{LANDER} on Dask",
        f"{compact(rate)}/s = {rate / local_rates[LANDER]:.0%} of local workers",
    )
