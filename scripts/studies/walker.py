"""BipedalWalker for 20 minutes with the recipe's regions, and for 20 without.

Measures the test score and the size of each champion, on the first seed only. The runs are kept
in runs/.

    python scripts/experiments.py walker
"""

from pathlib import Path

from support.tables import print_table, with_interval

from neatgym import Trainer
from neatgym.common.formatting import compact
from neatgym.storage.run_folder import unused_folder
from studies.plots import plot_validation

SEEDS = 1
COVERS = ("adaptive",)
SECONDS = 1200
ARMS = {"regions": None, "no regions": {"regions": []}}


def run(seeds: range, strategies: list[str], out: Path) -> None:
    rows = []
    histories = {}
    for name, settings in ARMS.items():
        folder = unused_folder(Path("runs"), f"walker-{name}")
        trainer = Trainer("BipedalWalker-v3", settings, seeds[0], out=folder)
        result = trainer.train(seconds=SECONDS, target=None)
        score = with_interval(result.test.mean, result.test.ci, ".1f")
        hidden_nodes, connections = result.champion.genome.size
        rows.append([name, score, compact(result.env_steps), str(hidden_nodes), str(connections)])
        histories[name] = result.history
    print_table(["Run", "Test score", "Steps", "Hidden nodes", "Connections"], rows)
    plot_validation(histories, "BipedalWalker", out / "walker.png")
