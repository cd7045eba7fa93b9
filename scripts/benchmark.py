"""Times neatgym beside neat-python and a bare Gymnasium loop, and prints the ratios.

python scripts/benchmark.py [PART ...] [--seeds N]

Run it on an idle machine. All parts together take about 25 minutes on 2 cores.
"""

import argparse
import contextlib
import json
import multiprocessing
import resource
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import gymnasium as gym
import numpy as np
import peer
from timings import AGENTS, ONE_ROUND, command

from neatgym import NeatPolicy, Population, Trainer, evaluate
from neatgym.common.formatting import compact
from neatgym.rollout.engine import core_count

CLASSIC = "CartPole-v1", "Pendulum-v1", "Acrobot-v1", "MountainCar-v0", "MountainCarContinuous-v0"
LANDER = "LunarLander-v3"


def show(work, result):
    print(f"  {work:58}{result}", flush=True)


def elsewhere(function, *arguments, copies=1):
    """The results of running a function in fresh processes, all at once."""
    with ProcessPoolExecutor(copies, multiprocessing.get_context("spawn")) as pool:
        return [f.result() for f in [pool.submit(function, *arguments) for _ in range(copies)]]


def bare_rate(env_id, seconds=1.5):
    """Steps a second of a Gymnasium loop on one core. Its actions are drawn beforehand."""
    env = gym.make(env_id)
    env.action_space.seed(0)
    actions, steps = [env.action_space.sample() for _ in range(500)], 0
    actions = [int(action) if np.ndim(action) == 0 else action for action in actions]
    env.reset(seed=0)
    started = time.perf_counter()
    while time.perf_counter() - started < seconds:
        for action in actions:
            _, _, ended, cut, _ = env.step(action)
            if ended or cut:
                env.reset()
        steps += len(actions)
    return steps / (time.perf_counter() - started)


def recorded_actions(policy, env_id, seed):
    env, actions, done = gym.make(env_id), [], False
    observation = env.reset(seed=seed)[0]
    while not done:
        action = policy.predict(observation)[0]
        actions.append(int(action) if np.ndim(action) == 0 else action)
        observation, _, ended, cut, _ = env.step(action)
        done = ended or cut
    return actions


def replay_rate(env_id, episodes):
    """Steps a second of a bare loop that repeats these episodes' actions."""
    env, started = gym.make(env_id), time.perf_counter()
    for seed, actions in enumerate(episodes):
        env.reset(seed=seed)
        for action in actions:
            env.step(action)
    return sum(map(len, episodes)) / (time.perf_counter() - started)


def whole_generations(env_id, settings=None, seed=0, seconds=None, sample=None, **options):
    """Steps a second of 50 generations or `seconds`, and how full the SIMD lanes were.

    A list given as `sample` gets some policies of every generation.
    """
    trainer = Trainer(env_id, settings, seed, **options)

    def done(stats):  # raising skips the test on the real environment, which is not timed
        if sample is not None:
            best = trainer.champion
            sample.extend(
                NeatPolicy(g, best.preprocessor, best.env) for g in trainer.population.genomes[::10]
            )
        if stats.search_seconds >= seconds if seconds else stats.generation == 50:
            raise StopIteration(stats)

    try:
        trainer.train(seconds=3600, target=None, callback=done)
    except StopIteration as end:
        engine, stats = trainer._arena.search, end.value
    full = engine.live_steps / engine.lane_steps if engine.name == "compiled" else None
    return stats.env_steps / stats.search_seconds, full


def rates(args):
    """Compiled engine, the first 50 generations, against a bare loop."""
    thousand = {"population": {"size": 1000}}
    for env_id, settings in [(CLASSIC[0], thousand), *((e, None) for e in (*CLASSIC, LANDER))]:
        bare = bare_rate(env_id)
        rate, full = np.array([whole_generations(env_id, settings, s) for s in range(args.seeds)]).T
        show(
            env_id + (", population 1,000" if settings else ""),
            f"{compact(np.median(rate))}/s = {np.median(rate) / bare:,.0f}x bare "
            f"({compact(bare)}/s), "
            f"worst {rate.min() / bare:,.0f}x, lanes {np.median(full):.0%} full",
        )


def sizes(args):
    """Compiled lander, with networks and populations that nothing was tuned to."""
    for nodes in (5, 50, 500):
        settings = {"regions": [{"name": "hidden", "nodes": nodes}]}
        rate, full = whole_generations(LANDER, settings, seconds=1.5)
        connections = 32 + 12 * nodes
        show(
            f"{nodes} hidden nodes, {connections} connections",
            f"{compact(rate)}/s, {compact(rate * connections)} connections/s, lanes {full:.0%} full",
        )
    for size in (50, 500, 5000, 50_000):
        rate, full = whole_generations(LANDER, {"population": {"size": size}}, seconds=1.5)
        show(f"population {size:,}", f"{compact(rate)}/s, lanes {full:.0%} full")


def seconds_for_each_genome(size, generations):
    rng, population = np.random.default_rng(0), Population(8, 4, {"population": {"size": size}})
    Population(8, 4).tell(np.zeros(len(Population(8, 4).ask())))  # load the kernels
    started = time.perf_counter()
    for _ in range(generations):
        population.tell(rng.random(len(population.ask())))
    seconds = (time.perf_counter() - started) / generations / size
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def evolution(args):
    """Speciation, reproduction and phenotypes for lander-sized genomes, under random fitness."""
    theirs = peer.seconds_for_each_genome(1000, 10)
    ((ours, _),), ((large, memory),) = (
        elsewhere(seconds_for_each_genome, n, 10) for n in (1000, 100_000)
    )
    show(
        "population 1,000",
        f"{ours * 1e6:.2f} µs a genome, neat-python {theirs * 1e6:.0f} µs: {theirs / ours:.0f}x",
    )
    show(
        "population 100,000",
        f"{large * 1e6:.2f} µs a genome = {large / ours:.2f}x the cost, {memory:.0f} MB",
    )


def predict(args):
    """One observation, against neat-python's activate on the same network."""
    for env_id in (CLASSIC[0], CLASSIC[1], LANDER):
        policy = NeatPolicy.load(AGENTS / f"{env_id}.json")
        observation = gym.make(env_id).reset(seed=0)[0]
        calls = (
            (policy.predict, observation),
            (peer.same_network(policy.genome).activate, observation.tolist()),
        )
        ours, theirs = (
            min(timeit.repeat("f(x)", number=20_000, globals={"f": f, "x": x})) * 50
            for f, x in calls
        )
        show(
            f"{env_id}, {policy.genome.size[1]} connections",
            f"{ours:.2f} µs, neat-python {theirs:.2f} µs: {theirs / ours:.1f}x",
        )


def first_solution(seed):
    """Search seconds and steps until the lander's champion averages 200 on 100 fresh episodes.

    As for the peer, those checks are off the clock.
    """
    trainer, checked, found = Trainer(LANDER, seed=seed), None, (np.inf, np.inf)

    def check(stats):
        nonlocal checked, found
        if stats.validation >= 180 and trainer.champion.genome is not checked:
            checked = trainer.champion.genome
            if evaluate(trainer.champion, seed=10**6 * stats.generation).mean >= 200:
                found = stats.search_seconds, stats.env_steps
        return found[0] < np.inf

    trainer.train(seconds=180, target=None, callback=check)
    return found


def spread(values, unit=""):
    return f"median {compact(np.median(values))}{unit}, worst {compact(max(values))}{unit}"


def solve(args):
    """LunarLander to solve, beside tuned neat-python on the same cores."""
    seeds = range(args.seeds)
    seconds, steps = np.array([peer.solve_lander(seed, core_count()) for seed in seeds]).T
    theirs = np.median(seconds)
    show(
        "neat-python, until a policy averages 200",
        f"{spread(seconds, ' s')}; steps {spread(steps)}",
    )
    command("train", LANDER, "--generations", 1)  # warm the cache
    seconds, steps = np.array([first_solution(seed) for seed in seeds]).T
    show(
        "compiled, until a policy averages 200",
        f"{spread(seconds, ' s')}: {theirs / np.median(seconds):.1f}x; steps {spread(steps)}",
    )
    for engine in ("compiled", "gymnasium"):
        runs = [command("train", LANDER, "--engine", engine, "--seed", s, "--json") for s in seeds]
        whole, results = [run[0] for run in runs], [json.loads(run[1]) for run in runs]
        seconds, steps = (
            [result[key] for result in results] for key in ("search_seconds", "env_steps")
        )
        solved = sum(result["solved"] for result in results)
        show(
            f"{engine}, until confirmed ({solved} of {len(runs)})",
            f"{spread(seconds, ' s')}: {theirs / np.median(seconds):.1f}x; steps {spread(steps)}",
        )
        show(
            f"{engine}, whole process with the test",
            f"{spread(whole, ' s')}: {theirs / np.median(whole):.1f}x",
        )


def holds(args):
    """Solved champions on 1,000 other episodes of Gymnasium's environment."""
    for env_id in (CLASSIC[0], LANDER):
        results = [Trainer(env_id, seed=seed).train() for seed in range(args.seeds)]
        means = [evaluate(result.champion, episodes=1000).mean for result in results]
        show(
            env_id,
            f"{sum(r.solved for r in results)} of {args.seeds} solved; "
            f"means {min(means):.1f} to {max(means):.1f}",
        )


def engine(args):
    """Gymnasium engine, against a bare loop running on each core at once."""
    from distributed import LocalCluster

    options = {"engine": "gymnasium", "recipe": False, "seconds": 30}
    for env_id in (CLASSIC[0], "Swimmer-v5", "BipedalWalker-v3", LANDER):
        before = sum(elsewhere(bare_rate, env_id, 3, copies=core_count()))
        rate, _ = whole_generations(env_id, sample=(policies := []), **options)
        bare = (before + sum(elsewhere(bare_rate, env_id, 3, copies=core_count()))) / 2
        chosen = enumerate(policies[:: max(1, len(policies) // 45)])
        episodes = [recorded_actions(policy, env_id, seed) for seed, policy in chosen]
        alike = sum(elsewhere(replay_rate, env_id, episodes, copies=core_count()))
        show(
            env_id,
            f"{compact(rate)}/s = {rate / bare:.0%} of {compact(bare)}/s with random actions, "
            f"{rate / alike:.0%} of {compact(alike)}/s with those of its own genomes",
        )
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=core_count(), **local) as cluster:
        on_dask, _ = whole_generations(LANDER, cluster=cluster.scheduler_address, **options)
    show(f"{LANDER} on Dask", f"{compact(on_dask)}/s = {on_dask / rate:.0%} of local workers")


def general(args):
    """With no recipe: train to a goal for at most 180 s, then score once on fresh episodes."""
    for env_id, goal, episodes in (
        ("FrozenLake-v1", 0.70, 10_000),
        ("Blackjack-v1", -0.07, 100_000),
        ("InvertedPendulum-v5", 950, 100),
        ("Swimmer-v5", 340, 100),
    ):
        for seed in range(min(args.seeds, 2)):
            result = Trainer(env_id, seed=seed, recipe=False).train(seconds=180, target=goal)
            show(
                f"{env_id}, goal {goal}, seed {seed}",
                f"{evaluate(result.champion, episodes=episodes).mean:.4g} after "
                f"{result.search_seconds:.0f} s and {compact(result.env_steps)} steps",
            )


def video_memory(frames):
    from neatgym.viz.replay import replay

    with tempfile.TemporaryDirectory() as folder:
        short = {"max_episode_steps": 500}
        replay(
            AGENTS / f"{CLASSIC[0]}.json", Path(folder, "a.mp4"), frames // 500, env_kwargs=short
        )
    return (
        sum(
            resource.getrusage(who).ru_maxrss
            for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        )
        / 1000
    )


def memory(args):
    """The memory of a long run, and of a long video."""
    import psutil

    used = {}

    def note(stats):
        if stats.generation in (500, 5000):
            used[stats.generation] = psutil.Process().memory_info().rss / 1e6

    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(CLASSIC[0], ONE_ROUND, out=folder, recipe=False)
        trainer.train(5000, target=None, callback=note)
        show("memory at generations 500 and 5,000", f"{used[500]:.0f} MB and {used[5000]:.0f} MB")
    show("mp4 of 10,000 frames, with the encoder", f"{elsewhere(video_memory, 10_000)[0]:.0f} MB")


def main():
    parts = rates, sizes, evolution, predict, solve, holds, engine, general, memory
    known = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(known), help=", ".join(known))
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    print(f"{core_count()} cores")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in args.parts:
            print(f"{name}: {known[name].__doc__}", flush=True)
            known[name](args)


if __name__ == "__main__":
    main()
