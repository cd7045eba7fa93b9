from reference import build, random_genome

from neatgym.viz.subgraph import page_subgraph, whole_network


def test_a_page_shows_all_of_a_moderate_network():
    genome = random_genome(24, 4, 60, seed=0)
    assert page_subgraph(genome) == whole_network(genome)


def test_a_page_shows_the_strongest_connections_of_a_wide_network():
    genome = build(1000, 1, {(n, 1000): n * (-1.0) ** n for n in range(1000)})
    graph = page_subgraph(genome)
    assert graph.nodes == list(range(960, 1001))
    assert [edge.source for edge in graph.edges] == list(range(960, 1000))
    assert [edge.weight for edge in graph.edges[-2:]] == [998, -999]


def test_unused_inputs_are_left_out_only_if_there_are_many_inputs():
    assert whole_network(build(3, 1, {(1, 3): 1.0})).nodes == [0, 1, 2, 3]
    assert whole_network(build(50, 1, {(1, 50): 1.0})).nodes == [1, 50]
