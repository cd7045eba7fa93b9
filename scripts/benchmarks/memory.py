"""The memory of a long run, and of a long video.

Measures whether memory grows with the generations, and its peak while an mp4 is written.

    python scripts/benchmark.py memory
"""

import tempfile
from pathlib import Path

import psutil
from shipped_agents.plans import file_of
from support.processes import in_fresh_process
from support.tables import print_result

from benchmarks import peak_memory
from benchmarks.workloads import CARTPOLE, ONE_ROUND
from neatgym import Trainer
from neatgym.storage.metrics import Stats

EARLY_GENERATION = 500
LAST_GENERATION = 5000
FRAMES = 10_000
EPISODE_STEPS = 500
MEGABYTE = 1e6


def run_megabytes() -> dict[int, float]:
    """The resident memory at the early generation and at the last."""
    megabytes = {}

    def record(stats: Stats) -> None:
        if stats.generation in (EARLY_GENERATION, LAST_GENERATION):
            megabytes[stats.generation] = psutil.Process().memory_info().rss / MEGABYTE

    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(CARTPOLE, ONE_ROUND, out=folder)
        trainer.train(LAST_GENERATION, target=None, callback=record)
    return megabytes


def video_megabytes(frames: int) -> float:
    """The peak of this process plus that of the encoder."""
    # Imported here, so that the other measurements do not include the drawing libraries.
    from neatgym.viz.replay import replay

    with tempfile.TemporaryDirectory() as folder:
        replay(
            file_of(CARTPOLE),
            video=Path(folder, "a.mp4"),
            episodes=frames // EPISODE_STEPS,
            env_kwargs={"max_episode_steps": EPISODE_STEPS},
        )
    return peak_memory.own_megabytes() + peak_memory.child_megabytes()


def run(seeds: range) -> None:
    megabytes = run_megabytes()
    print_result(
        f"memory at generations {EARLY_GENERATION:,} and {LAST_GENERATION:,}",
        f"{megabytes[EARLY_GENERATION]:.0f} MB and {megabytes[LAST_GENERATION]:.0f} MB",
    )
    print_result(
        f"mp4 of {FRAMES:,} frames, with the encoder",
        f"{in_fresh_process(video_megabytes, FRAMES):.0f} MB",
    )
