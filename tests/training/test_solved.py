import numpy as np

from neatgym import Population
from neatgym.training.champion import Champion
from neatgym.training.solved import SolvedState, confirm


def share_called_solved(draw, target, runs=300):
    """Each run looks at one policy again and again, as if it were a new champion each time."""
    champion = Champion(Population(1, 1).genomes[0], 1, np.full(8, 500.0))
    solved = 0
    for run in range(runs):
        rng = np.random.default_rng(run)
        state = SolvedState()
        for _ in range(20):
            state, _ = confirm(
                state.for_new_champion(),
                champion,
                lambda first, count, rng=rng: draw(rng, count),
                target=target,
                failure_return=0.0,
                allowance=128,
            )
            if state.reaches(target):
                solved += 1
                break
    return solved / runs


def test_solved_is_seldom_claimed_wrongly_and_is_granted_when_clear():
    def rare_failures(rng, count):
        return np.where(rng.random(count) < 0.06, 10.0, 500.0)

    # The bound is 5%, and 300 runs measure that to within 3 points.
    assert share_called_solved(lambda rng, count: rng.normal(199, 60, count), 200) < 0.05
    assert share_called_solved(rare_failures, 475) < 0.08
    assert share_called_solved(lambda rng, count: rng.normal(250, 60, count), 200, runs=20) == 1
