import gc
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from reference import plain_loop, users_loop
from toys import Follow

from neatgym import Config, NeatPolicy, Trainer, evaluate
from neatgym.sims import cartpole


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

    history = Trainer("CartPole-v1", fitness=lazy).train(generations=60, target=None).history
    assert history[0].mean > 20
    assert 0 < min(stats.mean for stats in history) < 12  # the quickest fall takes about 9 steps


def test_a_run_from_a_champion_starts_at_its_level_with_its_scaling(cartpole_run):
    ancestor = NeatPolicy.load(cartpole_run)
    trainer = Trainer("CartPole-v1", seed=9, start_from=cartpole_run / "champion.json")
    x = np.random.default_rng(0).normal(size=(5, 4))
    assert np.array_equal(trainer.population.genomes[0].activate(x), ancestor.genome.activate(x))
    result = trainer.train(generations=1)
    assert np.array_equal(result.champion.preprocessor.scale, ancestor.preprocessor.scale)
    afresh = Trainer("CartPole-v1", seed=9).train(generations=1)
    assert result.history[0].mean > afresh.history[0].mean
    assert result.history[0].validation > 0.9 * ancestor.test.mean > 200


def test_a_champion_with_other_regions_than_the_recipes_can_start_a_run():
    own = {"regions": [{"name": "mine", "nodes": 2}]}
    env = "neatgym/MultiPendulum-v0"
    ancestor = Trainer(env, own).train(generations=1).champion
    first = Trainer(env, start_from=ancestor).population.genomes[0]
    assert np.array_equal(first.activate(np.eye(12)), ancestor.genome.activate(np.eye(12)))


@pytest.mark.parametrize("env", ["FrozenLake-v1", "Acrobot-v1", "LunarLander-v3"])
@pytest.mark.parametrize("settings", [{}, {"species": {"target": 7}}])
def test_no_task_has_search_settings_of_its_own(env, settings):
    config = Trainer(env, settings, engine="gymnasium", workers=1).config
    assert config.to_dict() == Config.from_dict(settings).to_dict()


def test_settings_stack_on_the_recipe():
    env = "neatgym/MultiPendulum-v0"
    described = Trainer(env).config
    mine = Trainer(env, Config.from_dict({"mutation": {"rewire": 0.5}})).config
    assert (len(described.regions), described.search.strategy) == (4, "adaptive")
    assert (mine.regions, mine.search.strategy) == (described.regions, "classic")
    assert mine.mutation == Config().mutation.model_copy(update={"rewire": 0.5})
    assert Trainer(env, {"regions": []}).config.regions == []
    assert Trainer(env, recipe=False).config.to_dict() == Config().to_dict()


@pytest.mark.parametrize("own", [{}, {"race": {"max_effort": 1}}], ids=["adaptive", "classic"])
def test_memory_is_flat_over_thousands_of_generations(own):
    settings = own | {"population": {"size": 12}, "validation": {"max_episodes": 8}}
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


def test_a_deterministic_task_needs_one_episode_a_stream():
    result = Trainer("neatgym/DoublePole-v0").train()
    assert (result.solved, len(result.test.returns), result.history[0].episodes) == (True, 1, 1)


class Curriculum(Follow):
    """Each perfect episode makes all later ones pay less. Random actions never have one."""

    def __init__(self):
        super().__init__(length=40)
        self.successes = 0

    def reset(self, *, seed=None, options=None):
        self.total = 0
        return super().reset(seed=seed)

    def step(self, action):
        observation, reward, *rest = super().step(action)
        self.total += reward
        self.successes += self.total == 40
        return observation, reward / (1 + self.successes // 60), *rest


def test_the_test_is_a_plain_loop_whatever_training_left_in_the_environment():
    result = Trainer(Curriculum, workers=1).train(generations=12)
    seeds = range(result.test.seed, result.test.seed + 100)
    assert np.array_equal(result.test.returns, users_loop(result.champion, Curriculum(), seeds))
