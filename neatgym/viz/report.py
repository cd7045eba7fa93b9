"""One self-contained HTML page about a run."""

import io
import os
from functools import partial
from pathlib import Path

import numpy as np

from neatgym.common.formatting import compact, counted, duration
from neatgym.config import Config
from neatgym.environment.factory import EnvLike
from neatgym.errors import InputError, RunError
from neatgym.policy.evaluation import env_for
from neatgym.policy.names import printable
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.storage.run_folder import RunFolder
from neatgym.viz import plots
from neatgym.viz.drawing import network_figure
from neatgym.viz.pages import write_page
from neatgym.viz.replay import film
from neatgym.viz.style import chart, data_url, svg_url
from neatgym.viz.summary import equations, facts
from neatgym.viz.video import gif

_REPLAY_FRAMES = 400


def _replay(champion: NeatPolicy, env: EnvLike | None) -> tuple[str | None, str]:
    """A GIF of the start of one episode, or None, and its caption."""
    buffer, left = io.BytesIO(), iter(range(_REPLAY_FRAMES, 0, -1))
    try:
        source = env_for(champion, env, None).source
        with gif(buffer) as screen:

            def briefly(frame: np.ndarray, fps: float) -> bool:
                return screen(frame, fps) and next(left, 0) > 0

            ended = list(film(champion, source, briefly, range(1), network=False))
    except (InputError, RunError) as error:
        if env is not None:
            raise
        return None, f"No replay: {error}"
    caption = f"return {ended[0].mean:,.1f}" if ended else f"first {_REPLAY_FRAMES} steps"
    return data_url("image/gif", buffer.getvalue()), f"Seed 0, {caption}"


def report(
    folder: str | os.PathLike, out: str | os.PathLike | None = None, env: EnvLike | None = None
) -> Path:
    """Write the report of a run, finished or not, to `out` or to report.html in its folder."""
    run, history = RunFolder(folder), plots.load_history(folder)
    if not history or not run.champion.exists():
        raise InputError(f"The run in {folder} has not finished its first generation.")
    champion, last = NeatPolicy.load(run.champion), history[-1]
    charts = {
        "Learning against steps": partial(plots.plot_learning, history, x="steps"),
        "Learning against time": partial(plots.plot_learning, history, x="seconds"),
        "Species": partial(plots.plot_species, history),
        "Network size": partial(plots.plot_size, history),
    }
    if last.region_sizes:
        charts["Regions"] = partial(plots.plot_regions, history)
        charts["Connections between regions"] = partial(plots.plot_crossing, history)
    search = f"{compact(last.env_steps)} steps, {duration(last.search_seconds)}"
    path = run.path / "report.html" if out is None else Path(out)
    write_page(
        path,
        "report.html",
        title=printable(champion.env.id),
        facts=facts(champion) | {"Search": f"{counted(last.generation, 'generation')}, {search}"},
        charts={title: chart(draw) for title, draw in charts.items()},
        network=svg_url(network_figure(champion)),
        equations=equations(champion),
        returns=champion.test and chart(partial(plots.plot_returns, champion.test)),
        replay=_replay(champion, env),
        settings=Config.load(run.config).to_toml(),
    )
    return path
