"""One self-contained HTML page about several runs or folders of seeds."""

import math
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from neatgym.common.statistics import Cost
from neatgym.common.verdicts import cost_verdict, verdict
from neatgym.config import Config
from neatgym.errors import InputError
from neatgym.policy.names import printable
from neatgym.storage.outputs import require_replaceable
from neatgym.training.resume import dotted_settings
from neatgym.training.study_results import SavedRun, Study, read_seeds, same_environment
from neatgym.viz import curves
from neatgym.viz.pages import write_page
from neatgym.viz.plots import load_history
from neatgym.viz.style import SERIES, chart

_MAX_NAME_LENGTH = 28  # two fit in a row of a legend
_ABSENT = "-"
_HISTORY_FIELDS = {"steps": "env_steps", "seconds": "search_seconds"}


def report_seeds(folders: Sequence[str | os.PathLike], out: Path) -> None:
    """See `report.report`."""
    if not 1 <= len(folders) <= len(SERIES):
        raise InputError(
            f"A report takes 1 to {len(SERIES)} runs or folders of seeds, not {len(folders)}. "
            "To sum up many seeds, name the folder that holds them."
        )
    require_replaceable(out)
    studies = dict(zip(_names(folders), map(read_seeds, folders)))
    for study in studies.values():
        if not study.runs:
            raise InputError(f"No run in {study.folder} has begun yet.")
    environments = _by_environment(studies)
    charts: dict[str, str] = {}
    for group in environments:
        suffix = f": {', '.join(group)}" if len(environments) > 1 else ""
        charts |= {title + suffix: url for title, url in _charts(group).items()}
    differing, others = _settings(studies)
    write_page(
        out,
        "seeds.html",
        title=", ".join(dict.fromkeys(printable(study.env.id) for study in studies.values())),
        facts={},
        names=list(studies),
        results=_table([_results(study) for study in studies.values()]),
        verdicts=_verdicts(environments),
        charts=charts,
        differing=differing,
        others=others,
    )


def _names(folders: Sequence[str | os.PathLike]) -> list[str]:
    """The shortest ends of their paths that tell them apart."""
    paths = [Path(os.path.abspath(folder)) for folder in folders]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A folder is named twice. Name each once.")
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    names = [printable("/".join(path.parts[-depth:]), max_length=10_000) for path in paths]
    if max(map(len, names)) <= _MAX_NAME_LENGTH:
        return names
    kept = _MAX_NAME_LENGTH - len("1: …")
    return [
        f"{number}: {name if len(name) <= kept else '…' + name[-kept:]}"
        for number, name in enumerate(names, start=1)
    ]


def _by_environment(studies: dict[str, Study]) -> list[dict[str, Study]]:
    groups: list[dict[str, Study]] = []
    for name, study in studies.items():
        for group in groups:
            if same_environment(next(iter(group.values())).runs[0].setup, study.runs[0].setup):
                group[name] = study
                break
        else:
            groups.append({name: study})
    return groups


def _table(columns: list[dict[str, str]]) -> dict[str, list[str]]:
    labels = dict.fromkeys(label for column in sorted(columns, key=len)[::-1] for label in column)
    return {label: [column.get(label, _ABSENT) for column in columns] for label in labels}


def _results(study: Study) -> dict[str, str]:
    facts = {"Folder": printable(study.folder), **study.facts()}
    if sizes := [run.champion.genome.size for run in study.runs if run.champion and run.test]:
        hidden, connections = map(median, zip(*sizes))
        facts["Median champion"] = f"{hidden:g} hidden, {connections:g} connections"
    return facts


def _verdicts(environments: list[dict[str, Study]]) -> dict[str, dict[str, str]]:
    """Each study against the first one of its environment: lines by their labels, by heading."""
    pairs = [
        {first: group[first], name: group[name]}
        for group in environments
        for first, *others in [group]
        for name in others
    ]
    verdicts = {" and ".join(pair): _pair_verdicts(pair, len(pairs)) for pair in pairs}
    if len(environments) > 1:
        heading = " and ".join(next(iter(group)) for group in environments)
        verdicts[heading] = {"Not compared": "Their environments differ, and so do their returns."}
    return verdicts


def _pair_verdicts(pair: dict[str, Study], n_pairs: int) -> dict[str, str]:
    scores = {name: study.scores for name, study in pair.items()}
    lines = {"Test score": verdict(scores, "scores higher", n_pairs)}
    targets = {study.target for study in pair.values()}
    if len(targets) > 1:
        lines["Cost to solve"] = "Not compared, since their targets differ."
    elif targets != {None}:
        for unit in _HISTORY_FIELDS:
            costs = {name: _finished_costs(study, unit) for name, study in pair.items()}
            lines[f"{unit.capitalize()} to solve"] = cost_verdict(costs, unit, n_pairs)
        if len({study.workers for study in pair.values()} - {None}) > 1:
            lines["Seconds to solve"] = "Not compared, since their seeds had unequal workers."
    if any(study.unfinished for study in pair.values()):
        lines["Caution"] = "Only finished seeds are compared, and the others may be the worse ones."
    return lines


def _finished_costs(study: Study, unit: str) -> list[Cost]:
    return [cost for cost, run in zip(study.costs(unit), study.runs) if run.test]


def _charts(studies: dict[str, Study]) -> dict[str, str]:
    """Each chart's URL by its title."""
    targets = {study.target for study in studies.values()} - {None}
    target = next(iter(targets)) if len(targets) == 1 else None
    learning = {name: [_curves(run) for run in study.runs] for name, study in studies.items()}
    charts = {}
    for x in _HISTORY_FIELDS:
        groups = {name: [run[x] for run in runs if run] for name, runs in learning.items()}
        band = curves.median_and_interval
        draw = partial(curves.plot_bands, groups, x=x, band=band, target=target)
        charts[f"Learning against {x}"] = chart(draw)
    for x in _HISTORY_FIELDS if targets else ():
        costs = {n: [] if study.target is None else study.costs(x) for n, study in studies.items()}
        charts[f"{x.capitalize()} to solve"] = chart(partial(curves.plot_solved, costs, x=x))
    scores = {name: list(filter(math.isfinite, study.scores)) for name, study in studies.items()}
    charts["Final scores"] = chart(partial(curves.plot_scores, scores, target=target))
    return charts


def _curves(run: SavedRun) -> dict[str, curves.Curve]:
    """Its champion's validation return against each x; nothing if it has never had one."""
    history = [stats for stats in load_history(run.folder) if math.isfinite(stats.validation)]
    scores = np.array([stats.validation for stats in history])
    return {
        x: curves.Curve(np.array([stats[name] for stats in history]), scores, run.spent[x])
        for x, name in _HISTORY_FIELDS.items()
        if history
    }


def _settings(studies: dict[str, Study]) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The settings that differ, with a value for each study, and the others.

    One that only some studies have is among the others, unless it is not at its default.
    """
    defaults: dict[str, object] = {}
    for strategy in ("adaptive", "classic"):
        defaults |= dotted_settings(Config.from_dict({"search": {"strategy": strategy}}))
    differing = {}
    others = {}
    for name, values in _table([_settings_of(study) for study in studies.values()]).items():
        distinct = {str(defaults.get(name)) if value == _ABSENT else value for value in values}
        if len(distinct) > 1:
            differing[name] = values
        else:
            others[name] = distinct.pop()
    return differing, others


def _settings_of(study: Study) -> dict[str, str]:
    """Where its runs differ, as in the budget after a resume, all their values."""
    values: dict[str, dict[str, None]] = {}
    for run in study.runs:
        settings = {
            "environment": run.setup.env.describe(),
            "wrappers": ", ".join(run.setup.env.wrappers) or "none",
            "engine": run.engine,
            "workers of a seed": study.workers or "not recorded",
            "fitness function": "yes" if run.setup.custom_fitness else "no",
            "behaviour function": "yes" if run.setup.custom_behaviour else "no",
            "started from a champion": "yes" if study.has_ancestor else "no, or not recorded",
            **dotted_settings(run.config),
        }
        for name, value in settings.items():
            values.setdefault(name, {})[printable(value, max_length=2000)] = None
    return {name: " or ".join(texts) for name, texts in values.items()}
