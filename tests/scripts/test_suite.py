"""The suite plays every method on the same terms, and counts their steps as it says."""

import math
from dataclasses import replace

import neat
import numpy as np
import pytest
from suite_parts import comparison
from suite_parts.command_line import main
from suite_parts.curves import Curve
from suite_parts.layers import Layers
from suite_parts.methods.neat_python import new_population
from suite_parts.methods.translation import as_networks
from suite_parts.problems import open_task
from suite_parts.results import Results, Run, load_all
from suite_parts.running import OWN, PEERS, Method, run_once
from suite_parts.tasks import HELD_OUT, TASKS, TUNING
from support.paths import REPOSITORY

from neatgym import Trainer

BY_NAME = {task.name: task for task in TASKS}


def results_of(label, *scores):
    curve = list(zip((10, 100, 1000), scores))
    return Results("task", TUNING, 1000, label, {}, {0: Run(curve, 0.0, 1000, 0.0, 0, 0)})


def test_the_halves_are_equal():
    halves = [task.half for task in BY_NAME.values()]
    assert halves.count(TUNING) == halves.count(HELD_OUT) == 12


def test_a_translated_genome_gives_neat_pythons_outputs():
    population = new_population(3, 2, seed=0)
    config = population.config
    genomes = list(population.population.values())
    for genome in genomes * 100:
        genome.mutate(config.genome_config)
    inputs = np.random.default_rng(0).normal(size=(5, 3))
    originals = [neat.nn.FeedForwardNetwork.create(genome, config) for genome in genomes]
    expected = [[network.activate(row) for row in inputs] for network in originals]
    networks = as_networks(genomes, config)
    assert networks.sizes()[0].max() > 2
    np.testing.assert_allclose(networks.activate(inputs), expected, atol=1e-3)


def test_layers_compute_a_tanh_network():
    layers = Layers(3, 2, n_hidden=4)
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(2, layers.size))
    inputs = rng.normal(size=(5, 3))
    outer, inner, outer_bias, inner_bias = np.split(vectors[1], [8, 20, 22])
    hidden = np.tanh(inputs @ inner.reshape(4, 3).T + inner_bias)
    expected = hidden @ outer.reshape(2, 4).T + outer_bias
    np.testing.assert_allclose(layers.networks(vectors).activate(inputs)[1], expected, atol=1e-4)


def test_peers_get_the_trainers_scaling():
    trainer = Trainer("CartPole-v1", seed=3, workers=1, recipe=False)
    champion = trainer.train(generations=1, target=None).champion
    with open_task(BY_NAME["CartPole"]) as problem_for:
        assert np.array_equal(problem_for(3).preprocessor.table, champion.preprocessor.table)


def test_an_answer_counts_only_once_it_is_paid_for():
    layers = Layers(2, 1)
    with open_task(replace(BY_NAME["XOR"], budget=1280)) as problem_for:
        curve = Curve(problem_for(0))
    curve.offer(layers.networks(np.zeros(3)), 11)
    curve.offer(layers.networks(np.array([1.0, 1.0, 0.0])), 1280)
    curve.offer(layers.networks(np.zeros(3)), 1281)
    scores = [score for _, score in curve.points()]
    assert scores == [None, *[0.5] * (len(scores) - 2), 0.75]


@pytest.mark.parametrize("label", [*PEERS, OWN])
def test_a_method_learns_and_repeats(label):
    search = Method(label, {}).search
    with open_task(replace(BY_NAME["CartPole"], budget=100_000)) as problem_for:
        first = run_once(problem_for(0), search)
        second = run_once(problem_for(0), search)
    assert first.curve == second.curve
    assert first.curve[-1][1] > 10 * first.blank_score


def test_the_bar_is_the_quickest_of_the_best_peers():
    slow = results_of("slow", 0, 0, 100)
    quick = results_of("quick", None, 99.5, 100)
    bar = comparison.best_bar([slow, quick, results_of("low", 90, 90, 90)])
    assert bar == ("quick", 99, 100)
    assert comparison.ratio_to(bar, results_of("own", 0, 198, 0)) == pytest.approx(10**-0.5)
    never = results_of("own", 0, 0, 98)
    assert comparison.median_steps(never, bar.score) == math.inf
    assert comparison.ratio_to(bar, never) == 10 * comparison.NEVER_BUDGETS


def test_runs_are_added_and_reported(tmp_path, capsys):
    out = ["--out", str(tmp_path)]
    extra = f"{REPOSITORY / 'tests' / 'compiled_target.py'}:20000"
    run = ["run", *out, "--extra", extra, *"--half extra --methods ars neatgym --label own".split()]
    main(words=[*run, "--seeds", "1"])
    main(words=[*run, "--seeds", "2"])
    assert "2 runs" not in capsys.readouterr().out
    assert [list(results.runs) for results in load_all(tmp_path)] == [[0, 1], [0, 1]]
    main(words=["table", *out, "--method", "own"])
    assert "Geometric mean of 1 ratios" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="other settings"):
        main(words=[*run, "--seeds", "2", "--set", "population.size=20"])
