from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from reference import build, random_genome, with_memory

from neatgym import InputError, NeatPolicy, Trainer
from neatgym.viz.drawing import draw_network, network_figure, save_drawing


def test_show_draws_named_nodes_as_svg_and_png(cli):
    NeatPolicy.from_genome(random_genome(8, 4, 5, seed=0), "LunarLander-v3").save("champion.json")
    for name in ("a.svg", "a.png"):
        cli("show", "champion.json", "--out", name)
    assert {"vx", "main_engine", "linear"} <= set(ElementTree.parse("a.svg").getroot().itertext())
    assert Image.open("a.png").width > 500


@pytest.mark.parametrize("weights", [{}, {(0, 4): 0.25, (2, 5): -1.5}], ids=["none", "two"])
def test_each_connection_is_drawn_with_its_weight(weights):
    [ax] = network_figure(NeatPolicy.from_genome(build(4, 2, weights), "CartPole-v1")).axes
    assert len(ax.patches) == 6
    assert len(ax.collections[0].get_paths()) == len(weights)
    texts = {text.get_text() for text in ax.texts}
    assert {f"{weight:.2f}" for weight in weights.values()} <= texts


def test_a_link_to_source_code_is_not_written_through():
    Path("maze.py").write_text("# mine")
    Path("a.svg").symlink_to("maze.py")
    with pytest.raises(InputError, match="did not write"):
        save_drawing(NeatPolicy.from_genome(build(4, 2, {}), "CartPole-v1"), "a.svg")
    assert Path("maze.py").read_text() == "# mine"


def overlapping_boxes(figure):
    """Text and legends that overlap each other or a node, or leave the axis."""
    FigureCanvasAgg(figure).draw()
    ax = figure.axes[0]
    nodes = [patch.get_window_extent() for patch in ax.patches]
    centres = {patch.center for patch in ax.patches}
    faults = []
    boxes = []
    for artist in [*ax.texts, ax.get_legend()]:
        box = artist.get_window_extent()
        if artist in ax.texts and artist.get_position() in centres:
            assert max(box.size) < nodes[0].width
            continue
        if box.count_overlaps(boxes + nodes) or ax.bbox.count_contains(box.corners()) < 4:
            faults.append(artist)
        boxes.append(box)
    return faults


@pytest.mark.parametrize("seed", range(12))
def test_labels_do_not_overprint(seed):
    genome = with_memory(random_genome(2, 2, seed % 3, seed, fan_in=2), seed % 4, seed)
    named = genome.named(["W" * (1 + 7 * seed), "$x$"], ["i", "M" * 3 * (seed + 1)])
    assert not overlapping_boxes(network_figure(named))


def test_labels_shrink_with_a_small_axis():
    figure = Figure((4, 3), dpi=300)
    draw_network(random_genome(16, 4, 5, seed=0), figure.subplots())
    assert not overlapping_boxes(figure)


def test_recurrent_connections_alone_are_dashed_and_have_their_own_colours():
    genome = with_memory(random_genome(2, 1, 2, seed=0), 15, seed=0)  # every pair and loop
    [ax] = network_figure(genome).axes
    lines, arrows = ax.collections
    dashed = np.array([dashes is not None for _, dashes in lines.get_linestyle()])
    assert dashed.sum() == len(arrows.get_paths()) == 15 < len(dashed)
    colours = lines.get_edgecolor()[:, :3]
    assert not {*map(tuple, colours[dashed])} & {*map(tuple, colours[~dashed])}
    assert "previous step" in ax.get_legend().get_texts()[1].get_text()


def test_a_notebook_gets_the_drawing_of_a_result_a_policy_and_a_genome():
    result = Trainer("CartPole-v1", {"validation": {"test_episodes": 1}}).train(generations=1)
    wide = build(100, 1, {(n, 100): n + 1.0 for n in range(100)})
    for shown, text in (
        (result, "push_left"),
        (result.champion, "push_left"),
        (build(1, 1, {(0, 1): 1.0}).named(["<b>$a$"], ["y"]), "<b>$a$"),
        (wide, "Only 40 of 100 connections, the strongest first"),
    ):
        assert text in ElementTree.fromstring(shown._repr_svg_()).itertext()
