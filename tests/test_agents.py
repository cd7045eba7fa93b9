import numpy as np
import pytest
import train_agents
from reference import build, enabled, plain_loop

from neatgym import NeatPolicy
from neatgym.pruning import prune

FILES = sorted(train_agents.AGENTS.glob("*.json"))


def test_the_script_has_a_plan_for_every_file():
    assert sorted(map(train_agents.file_of, train_agents.PLANS)) == FILES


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
