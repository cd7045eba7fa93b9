import numpy as np
from reference import build

from neatgym.network.control import (
    CHOICE,
    FIRST_NETWORK,
    Head,
    act,
    act_arguments,
    control_table,
    workspace,
)

WIDTHS = 3, 1, 5


def slow_choice(outputs, mask):
    legal = np.flatnonzero(mask)
    return max(legal, key=lambda n: np.nan_to_num(outputs[n], nan=-3.4028235e38), default=0)


def test_a_masked_action_is_never_chosen_whatever_the_outputs():
    n = sum(WIDTHS)
    networks = build(n, n, {(index, n + index): 1.0 for index in range(n)}).network
    table = control_table(np.zeros(n), np.ones(n), [Head(CHOICE, width) for width in WIDTHS])
    rng = np.random.default_rng(0)
    x, outputs, _, masks = act_arguments(networks, 300, masked=True)
    outputs[:] = rng.choice([np.nan, -np.inf, np.inf, -1, 0, 2], outputs.shape)
    masks[:] = rng.random(masks.shape) < 0.5
    ends = np.cumsum(WIDTHS)[:-1]
    expected = [
        list(map(slow_choice, np.split(row, ends), np.split(mask, ends)))
        for row, mask in zip(outputs, masks)
    ]
    for programs in (FIRST_NETWORK, np.zeros(300, np.int64)):
        chosen = np.empty((300, len(WIDTHS)), np.float32)
        act(workspace(table, networks), programs, x, chosen.ravel())
        assert chosen.tolist() == expected
