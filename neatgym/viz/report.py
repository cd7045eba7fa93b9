"""One self-contained HTML page about a run. seeds_report.py writes that of several."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from gymnasium.spaces import Discrete

from neatgym.common.formatting import compact, counted, duration
from neatgym.config import Config
from neatgym.environment.factory import EnvLike
from neatgym.errors import InputError
from neatgym.evolution.strategies.adaptive import NOVELTY_SPECIES
from neatgym.policy.names import input_and_output_names, printable
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.storage.metrics import Stats
from neatgym.storage.outputs import require_replaceable
from neatgym.storage.run_folder import RUN_FILES, RunFolder
from neatgym.training.checkpoint import load_checkpoint
from neatgym.viz import plots
from neatgym.viz.behaviours import plot_behaviours
from neatgym.viz.clip import record_clip
from neatgym.viz.diagram import Diagram
from neatgym.viz.pages import render_page, write_page
from neatgym.viz.seeds_report import report_seeds
from neatgym.viz.style import chart, data_url, svg_url
from neatgym.viz.subgraph import Subgraph, page_subgraph
from neatgym.viz.summary import equations, facts

_TEMPLATE = "report.html"
_MAX_PAGE_BYTES = 2_900_000  # under 3 MB, with room for the replay's caption
# Only settings with very many regions, or long lists of inputs, reach these two.
_MAX_SETTINGS_LENGTH = 50_000
_MAX_FACTS = 50


def report(
    folder: str | os.PathLike | Sequence[str | os.PathLike],
    out: str | os.PathLike | None = None,
    env: EnvLike | None = None,
    env_kwargs: Mapping[str, object] | None = None,
) -> Path:
    """Write one HTML page about a run, a folder of seeds, or several of those, finished or not.

    A single run's page stays under 3 MB, and says what it leaves out. It has no replay if the
    environment cannot render, or if `env` is not given and the run's files cannot rebuild it.

    Args:
        folder: A run, a folder of seeds, or a list of up to eight of those to compare.
        out: The file to write. By default report.html, in the folder if there is only one.
        env: For the replay: an id, a function that makes an environment, or a ready one. The
            champion's own if None.
        env_kwargs: Passed to the environment.

    Returns:
        The path of the page.

    Raises:
        InputError: A folder has no run, or no champion yet; the given environment cannot
            be made or does not fit the champion; or `out` is read-only, a run's own file, or
            source code that neatgym did not write.
        OSError: The page cannot be written.
    """
    folders = [folder] if isinstance(folder, str | os.PathLike) else list(folder)
    home = Path(folders[0]) if len(folders) == 1 else Path()
    path = home / "report.html" if out is None else Path(out)
    if len(folders) == 1 and any(os.path.exists(home / name) for name in RUN_FILES):
        _report_run(RunFolder(home), path, env, env_kwargs)
    elif env is not None or env_kwargs:
        raise InputError("--env and --env-kwarg are for the replay, which only a single run has.")
    else:
        report_seeds(folders, path)
    return path


def _report_run(
    run: RunFolder, path: Path, env: EnvLike | None, env_kwargs: Mapping[str, object] | None
) -> None:
    history = plots.load_history(run.path)
    if not run.champion.exists():
        raise InputError(f"The run in {run.path} has no champion yet.")
    require_replaceable(path)
    champion = NeatPolicy.load(run.champion)
    graph = page_subgraph(champion.genome)
    test = champion.test
    content = {
        "title": printable(champion.env.id),
        "facts": _facts(champion, history),
        "charts": _charts(history) | _behaviour_chart(run, history),
        "network": svg_url(Diagram(champion, graph).figure()),
        "network_note": _network_note(champion, graph),
        "equations": equations(champion),
        "returns": None if test is None else chart(partial(plots.plot_returns, test)),
        "settings": _settings(run),
    }

    # The replay gets the room that the rest leaves. base64 makes four bytes of three.
    room = _MAX_PAGE_BYTES - len(render_page(_TEMPLATE, **content, replay=None, replay_note=""))
    clip = record_clip(champion, env, env_kwargs, max_bytes=room * 3 // 4)
    replay = None if clip.gif is None else data_url("image/gif", clip.gif)
    write_page(path, _TEMPLATE, **content, replay=replay, replay_note=clip.caption)


def _facts(champion: NeatPolicy, history: list[Stats]) -> dict[str, str]:
    every_fact = list(facts(champion).items())
    shown = dict(every_fact[:_MAX_FACTS])
    if len(every_fact) > _MAX_FACTS:
        shown["Left out"] = counted(len(every_fact) - _MAX_FACTS, "more region")
    if history:
        last = history[-1]
        shown["Search"] = (
            f"{counted(last.generation, 'generation')}, {compact(last.env_steps)} steps, "
            f"{duration(last.search_seconds)}"
        )
    return shown


def _charts(history: list[Stats]) -> dict[str, str]:
    """Each chart's URL by its title."""
    if not history:
        return {}
    charts = {
        "Learning against steps": chart(partial(plots.plot_learning, history, x="steps")),
        "Learning against time": chart(partial(plots.plot_learning, history, x="seconds")),
        "Species": chart(partial(plots.plot_species, history)),
        "Network size": chart(partial(plots.plot_size, history)),
    }
    n_regions = len(history[-1].region_sizes)
    if n_regions:
        title = "Regions"
        if n_regions > plots.MAX_PLOTTED_REGIONS:
            title = f"The first {plots.MAX_PLOTTED_REGIONS} of {n_regions:,} regions"
        charts[title] = chart(partial(plots.plot_regions, history))
        charts["Connections between regions"] = chart(partial(plots.plot_crossing, history))
    return charts


def _behaviour_chart(run: RunFolder, history: list[Stats]) -> dict[str, str]:
    """Its URL by its title, if the run has searched for novelty."""
    has_searched = any(NOVELTY_SPECIES in stats.species_sizes for stats in history)
    if not (has_searched and run.checkpoint.exists()):
        return {}
    state = load_checkpoint(run.checkpoint)
    archive = state.population.archive
    if not len(archive):
        return {}
    if state.setup.custom_behaviour:
        draw = partial(plot_behaviours, archive.behaviours, archive.fitness)
        return {"Behaviours in the novelty archive": chart(draw)}
    preprocessor = state.preprocessor
    space = preprocessor.observation_space
    offset = preprocessor.encoder.offset
    points = archive.behaviours if offset is None else archive.behaviours + offset
    names, _ = input_and_output_names(state.setup.env, preprocessor)
    if isinstance(space, Discrete):  # one-hot vectors are all equally far apart
        points = points.argmax(axis=1, keepdims=True) + space.start
        names = ["commonest value"]  # of a genome's episodes
    draw = partial(plot_behaviours, points, archive.fitness, names=names)
    return {"Last observations in the novelty archive": chart(draw)}


def _network_note(champion: NeatPolicy, graph: Subgraph) -> str:
    """What the drawing leaves out, if anything."""
    genome = champion.genome
    n_hidden, n_connections = genome.size
    n_nodes = genome.n_inputs + n_hidden + genome.n_outputs
    n_drawn_nodes = len(graph.nodes)
    if n_drawn_nodes == n_nodes and len(graph.edges) == n_connections:
        return ""
    return (
        f"The drawing shows {len(graph.edges):,} of {counted(n_connections, 'connection')} and "
        f"{n_drawn_nodes:,} of {counted(n_nodes, 'node')}, the strongest first. The rest is left "
        "out. To draw every connection, run neatgym show with --out FILE.svg."
    )


def _settings(run: RunFolder) -> str:
    text = Config.load(run.config).to_toml()
    if len(text) <= _MAX_SETTINGS_LENGTH:
        return text
    whole_lines = text[:_MAX_SETTINGS_LENGTH].rpartition("\n")[0]
    return f"{whole_lines}\n# The rest is left out. It is in the run's {run.config.name}."
