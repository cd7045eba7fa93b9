"""A name with quotes, markup and control characters stays text in every output."""

import csv
import html
import runpy
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import onnx

from neatgym import Trainer
from neatgym.environment.record import EnvRecord
from neatgym.export import export
from neatgym.viz.report import report

NASTY = '=a"\'<script>x</script>$\\frac$ &amp;\n\x1b[2J\\"""]'


def test_a_hostile_name_stays_text_everywhere(cli, tool):
    settings = {"regions": [{"name": NASTY, "nodes": 1}]}
    policy = Trainer("CartPole-v1", settings, out="run").train(generations=2, target=None).champion
    policy.env = EnvRecord(id=NASTY)
    policy.save("renamed.json")
    Path("renamed.json").replace("run/champion.json")
    with open("run/metrics.csv", newline="") as file:
        assert next(csv.reader(file))[-1] == f"region:{NASTY}"
    assert Trainer.resume("run").config.regions[0].name == NASTY
    assert "\x1b" not in cli("show", "run", "--out", "a.svg").stdout
    assert any(
        "<script>x</script>$\\frac$" in text
        for text in ElementTree.parse("a.svg").getroot().itertext()
    )
    page = report("run").read_text()
    assert "<script>" not in page and "<script>x</script>" in html.unescape(page)
    for name in ("a.py", "a.onnx", "a.dot"):
        export(policy, name)
    assert (
        runpy.run_path("a.py")["ENVIRONMENT"]
        == onnx.load("a.onnx").metadata_props[0].value
        == NASTY
    )
    drawn = ElementTree.fromstring(subprocess.check_output([tool("dot"), "-Tsvg", "a.dot"]))
    assert sum("=a\"'<script>x</script>$\\frac$ &amp;" in text for text in drawn.itertext()) == 2
