import numpy as np
import pytest
from reference import build, enabled, plain_loop
from shipped_agents import plans

from neatgym import Genome, NeatPolicy
from neatgym.pruning import prune

FILES = sorted(plans.AGENTS.glob("*.json"))


def test_the_script_has_a_plan_for_every_file():
    assert sorted(map(plans.file_of, plans.PLANS)) == FILES


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_champion_repeats_its_recorded_episodes(path):
    champion = NeatPolicy.load(path)
    recorded = champion.test.returns[:3]
    seeds = range(champion.test.seed, champion.test.seed + len(recorded))
    # Another processor may round a sine differently, and one episode may then go another way.
    assert np.median(np.abs(plain_loop(champion, champion.env.id, seeds) / recorded - 1)) < 0.02
    assert champion.genome == champion.genome.trimmed()


def test_pruning_keeps_what_is_needed_and_drops_the_rest():
    needed = {(2, 5): 10.0, (3, 5): 2.0}
    idle = {(0, 6): 1e-6, (6, 4): 1e-6}
    pruned = prune(NeatPolicy.from_genome(build(4, 2, needed | idle, [6]), "CartPole-v1"))
    assert enabled(pruned.genome) == needed
    assert plain_loop(pruned, "CartPole-v1", range(5)).min() == 500


def test_pruning_turns_constant_nodes_into_biases():
    connections = {(1, 2): 30.0, (3, 4): 1.5, (4, 2): 2.0}
    data = build(2, 1, connections, [3, 4], activation="tanh").to_dict()
    data["nodes"][2]["bias"], data["nodes"][3]["bias"] = -1.25, 0.5
    # The output's own bias alone would drive the car left for good, so the chain is needed.
    whole = Genome.from_dict(data)
    pruned = prune(NeatPolicy.from_genome(whole, "MountainCarContinuous-v0")).genome
    assert pruned.size == (0, 1)
    assert pruned.nodes[2].bias == pytest.approx(-1.25 + 2 * np.tanh(1.5 * np.tanh(0.5)), abs=1e-5)
