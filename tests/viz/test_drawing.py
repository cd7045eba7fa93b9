from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from reference import build, random_genome

from neatgym import InputError, NeatPolicy
from neatgym.viz.drawing import network_figure, save_drawing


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
    assert len(ax.collections[0].get_segments()) == len(weights)
    texts = {text.get_text() for text in ax.texts}
    assert {f"{weight:.2f}" for weight in weights.values()} <= texts


def test_a_link_to_source_code_is_not_written_through():
    Path("maze.py").write_text("# mine")
    Path("a.svg").symlink_to("maze.py")
    with pytest.raises(InputError, match="did not write"):
        save_drawing(NeatPolicy.from_genome(build(4, 2, {}), "CartPole-v1"), "a.svg")
    assert Path("maze.py").read_text() == "# mine"
