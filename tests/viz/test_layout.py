import numpy as np
import pytest
from reference import random_genome

from neatgym.viz.layout import lay_out
from neatgym.viz.subgraph import page_subgraph, whole_network


@pytest.mark.parametrize("choose", [whole_network, page_subgraph])
@pytest.mark.parametrize("n_hidden", [0, 100, 300])
def test_connections_run_to_the_right_and_no_nodes_overlap(choose, n_hidden):
    genome = random_genome(8, 4, n_hidden, seed=0)
    graph = choose(genome)
    positions = lay_out(genome, graph).positions
    for unit in graph.units:
        assert all(positions[source][0] < positions[unit.node][0] for source in unit.sources)
    points = np.array(list(positions.values()))
    distances = np.linalg.norm(points - points[:, None], axis=2)
    assert np.sort(distances)[:, 1].min() > 0.45
