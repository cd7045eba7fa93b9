import gc
import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from reference import plain_loop
from toys import Follow

from neatgym import Config, InputError, NeatPolicy, Population, Trainer, evaluate
from neatgym.rollout.engine import Episodes
from neatgym.sims import cartpole
from neatgym.training.confirmation import confirm
from neatgym.training.race import run_race
from neatgym.training.seeds import EpisodeSeeds
from neatgym.training.standing import Standing
from neatgym.training.validation import Holder


@pytest.mark.parametrize(
    ("env", "threshold", "seed"), [("CartPole-v1", 475, 0), ("LunarLander-v3", 200, 1)]
)
def test_a_solved_champion_holds_on_other_episodes(env, threshold, seed):
    result = Trainer(env, seed=seed).train()
    assert (result.solved, result.engine, result.stopped_by) == (True, "compiled", "target")
    assert plain_loop(result.champion, env, range(100)).mean() > threshold


def test_the_recorded_seeds_give_the_reported_score_again(cartpole_run):
    champion = NeatPolicy.load(cartpole_run)
    assert 2**30 <= champion.test.seed < 2**31
    assert np.array_equal(
        evaluate(champion, seed=champion.test.seed).returns, champion.test.returns
    )


def test_the_four_streams_share_no_seed():
    streams = [set(EpisodeSeeds(3).take(stream, 2**27, 50_000).tolist()) for stream in range(4)]
    together = set().union(*streams)
    assert len(together) == 200_000 and min(together) >= 2**30 and max(together) < 2**31


def race(noise, effort=1.0):
    stages = {"schedule": [(1, 2), (0.5, 3), (0.25, 4)]}
    population, calls = Population(1, 1, {"population": {"size": 40}, "race": stages}), []

    def play(field, seeds, cut):
        calls.append((len(field), seeds.tolist()))
        worth = field.activate([[1.0]])[:, 0].astype(float)
        luck = np.random.default_rng(seeds).normal(0, noise, (len(field), len(seeds)))
        returns = worth + luck - 100 * len(calls)  # later episodes are far harder
        return Episodes(returns, np.ones(returns.shape, int))

    standing = Standing(effort=effort)
    result = run_race(population, play, "compiled", None, None, EpisodeSeeds(0), standing)
    return result, calls, standing, population.ask().activate([[1.0]])[:, 0, 0]


def test_the_race_promotes_the_best_and_compares_only_shared_episodes():
    result, calls, standing, worth = race(noise=0)
    assert [(size, len(seeds)) for size, seeds in calls] == [(40, 2), (20, 3), (10, 4)]
    assert len({seed for _, seeds in calls for seed in seeds}) == standing.training_seeds == 9
    assert result.leaders.tolist() == np.argsort(-worth)[:10].tolist()
    assert standing.env_steps == 180


def test_episodes_grow_with_noise_and_shrink_without():
    assert race(noise=0, effort=2)[2].effort < 2 < race(noise=100, effort=2)[2].effort


def false_alarms(draw, target, runs=300):
    """How many runs call a policy solved, when each looks at it again and again."""
    genome, alarms = Population(1, 1).genomes[0], 0
    for run in range(runs):
        rng, standing = np.random.default_rng(run), Standing(failure=0.0)

        def play(_, seeds, rng=rng):
            return Episodes(draw(rng, len(seeds))[None], np.ones((1, len(seeds)), int))

        for _ in range(20):
            standing.tried_with, standing.discount = 0, 0.0
            confirm(
                Holder(genome, np.full(8, 500.0)),
                target,
                1,
                play,
                False,
                Config(),
                EpisodeSeeds(0),
                standing,
            )
        alarms += standing.confirmed is not None
    return alarms / runs


def test_solved_is_seldom_claimed_wrongly_and_is_granted_when_clear():
    # The bound is 5%, and 300 runs measure that to within 3 points.
    assert false_alarms(lambda rng, n: rng.normal(199, 60, n), 200) < 0.05
    assert false_alarms(lambda rng, n: np.where(rng.random(n) < 0.06, 10.0, 500.0), 475) < 0.08
    assert false_alarms(lambda rng, n: rng.normal(250, 60, n), 200, runs=20) == 1


def backwards(state, action, rng, params):
    return cartpole.step(state, 1 - action, rng, params)


def hopeless(state, action, rng, params):
    return state, 1.0, True


@pytest.mark.parametrize("wrong_step", [backwards, hopeless])
def test_a_wrong_compiled_environment_is_caught_and_left(wrong_step, monkeypatch, capsys):
    monkeypatch.setattr(cartpole, "SIM", replace(cartpole.SIM, id="Wrong", step=wrong_step))
    result = Trainer("CartPole-v1", workers=1).train(generations=200, progress=True)
    assert "carries on there" in capsys.readouterr().err
    assert (result.history[0].engine, result.engine, result.solved) == (
        "compiled",
        "gymnasium",
        True,
    )
    assert plain_loop(result.champion, "CartPole-v1", range(30)).mean() > 475


def test_each_budget_ends_a_run():
    assert Trainer("Pendulum-v1").train(generations=3).generations == 3
    by_steps = Trainer("Pendulum-v1").train(steps=3e6)
    assert by_steps.history[-2].env_steps < 3e6 <= by_steps.env_steps
    assert Trainer("Pendulum-v1").train(seconds=0.2).stopped_by == "seconds"
    assert Trainer("Pendulum-v1", {"budget": {"generations": 2}}).train().generations == 2
    assert Config().budget.seconds > 0


@pytest.mark.parametrize(
    "budget", [{"generations": 0}, {"seconds": -1}, {"steps": 1.5}, {"target": math.nan}]
)
def test_an_impossible_budget_is_refused(budget):
    with pytest.raises(InputError, match=next(iter(budget))):
        Trainer("CartPole-v1").train(**budget)


def test_a_callback_watches_and_stops_and_the_champion_is_already_on_disk():
    trainer, seen = Trainer("Pendulum-v1", out="run"), []

    def watch(stats):
        seen.append(stats.generation)
        assert NeatPolicy.load("run").genome == trainer.champion.genome
        return stats.generation == 5

    assert trainer.train(callback=watch).stopped_by == "callback"
    assert seen == [1, 2, 3, 4, 5]


def test_fitness_shapes_selection_but_not_the_reported_scores():
    def lazy(returns, lengths, size):
        assert np.array_equal(returns, lengths) and size >= 0
        return -lengths.mean()

    history = Trainer("CartPole-v1", fitness=lazy).train(generations=10, target=None).history
    assert history[0].mean > 20 > history[-1].mean > 0


def test_a_run_from_a_champion_starts_at_its_level_with_its_scaling(cartpole_run):
    ancestor = NeatPolicy.load(cartpole_run)
    trainer = Trainer("CartPole-v1", seed=9, start_from=cartpole_run / "champion.json")
    x = np.random.default_rng(0).normal(size=(5, 4))
    assert np.array_equal(trainer.population.genomes[0].activate(x), ancestor.genome.activate(x))
    result = trainer.train(generations=1)
    assert np.array_equal(result.champion.preprocessor.scale, ancestor.preprocessor.scale)
    assert result.history[0].mean > 200


def test_a_champion_with_other_regions_than_the_recipes_can_start_a_run():
    own = {"regions": [{"name": "mine", "nodes": 2}]}
    ancestor = Trainer("Pendulum-v1", own).train(generations=1).champion
    first = Trainer("Pendulum-v1", start_from=ancestor).population.genomes[0]
    assert np.array_equal(first.activate(np.eye(3)), ancestor.genome.activate(np.eye(3)))


def test_without_a_recipe_the_gymnasium_engine_has_general_settings():
    for env_id, recipe in (("FrozenLake-v1", True), ("Acrobot-v1", False)):
        config = Trainer(
            env_id, {"species": {"target": 7}}, engine="gymnasium", workers=1, recipe=recipe
        ).config
        assert (config.species.target, config.crossover.pooled) == (7, 0.4)
        assert config.mutation == Config().mutation


@pytest.mark.parametrize("cut", [0, 20])
def test_cutting_training_episodes_does_not_hide_what_a_failure_costs(cut):
    trainer = Trainer("MountainCar-v0", {"race": {"max_steps": cut}}, recipe=False)
    trainer.train(generations=1)
    assert trainer._state.standing.failure == -200


def test_settings_stack_on_the_recipe():
    tuned = Trainer("LunarLander-v3").config
    mine = Trainer("LunarLander-v3", Config.from_dict({"mutation": {"rewire": 0.5}})).config
    assert tuned.mutation != Config().mutation
    assert mine.mutation == tuned.mutation.model_copy(update={"rewire": 0.5})
    assert Trainer("LunarLander-v3", recipe=False).config.to_dict() == Config().to_dict()


def test_memory_is_flat_over_thousands_of_generations():
    settings = {
        "population": {"size": 12},
        "race": {"max_effort": 1},
        "validation": {"max_episodes": 8},
    }
    trainer, used = (
        Trainer("CartPole-v1", settings, workers=1, env_kwargs={"max_episode_steps": 20}),
        {},
    )

    def measure(stats):
        if stats.generation == 4000:
            tracemalloc.start()
        if stats.generation in (4100, 5000):
            gc.collect()
            used[stats.generation] = tracemalloc.get_traced_memory()[0]

    try:
        result = trainer.train(generations=5000, target=None, callback=measure)
    finally:
        tracemalloc.stop()
    assert used[5000] - used[4100] < 200_000
    assert len(trainer.population.genes.connections) < 12 * 1000
    assert len(result.history) == 5000


def test_a_deterministic_environment_needs_one_episode_a_stream():
    result = Trainer(Follow(), {"env": {"deterministic": True}}).train(generations=1)
    assert (len(result.test.returns), result.history[0].episodes) == (1, 1)
