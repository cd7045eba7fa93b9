"""The commands `run` and `table` of scripts/suite.py."""

import argparse
from pathlib import Path

from support.parts import new_parser

from neatgym import Config, InputError
from neatgym.cli.options import parse_sets
from suite_parts.report import print_report
from suite_parts.results import load_all
from suite_parts.running import OWN, PEERS, Method, run_missing
from suite_parts.tasks import HALVES, TASKS, Task, extra_task

SEEDS = 10
FOLDER = Path("runs", "suite")
METHODS = [*PEERS, OWN]


def _parser(description: str | None) -> argparse.ArgumentParser:
    parser = new_parser(description)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="play the runs that are missing")
    run.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    run.add_argument("--half", choices=HALVES, help="all by default")
    run.add_argument("--tasks", nargs="+", metavar="NAME", help="all by default")
    run.add_argument(
        "--extra", action="append", type=extra_task, default=[], metavar="FILE.py:STEPS"
    )
    run.add_argument("--seeds", type=int, default=SEEDS)
    run.add_argument("--first-seed", type=int, default=0)
    run.add_argument("--workers", type=int, default=1, help="runs at a time")
    run.add_argument("--set", action="append", metavar="KEY=VALUE", help="a setting of neatgym")
    run.add_argument("--label", default=OWN, help="under which neatgym's runs are kept")
    table = commands.add_parser("table", help="print the results")
    table.add_argument("--method", default=OWN, metavar="LABEL", help="compared with the peers")
    for command in (run, table):
        command.add_argument("--out", type=Path, default=FOLDER, help=f"{FOLDER} by default")
    return parser


def _chosen_tasks(args: argparse.Namespace) -> list[Task]:
    tasks = [*TASKS, *args.extra]
    names = [task.name for task in tasks]
    if len(set(names)) < len(names):
        raise InputError("Each extra file needs a name that no other task has.")
    wanted = args.tasks or names
    if unknown := [name for name in wanted if name not in names]:
        raise InputError(f"There is no task {unknown[0]!r}. There are {', '.join(names)}.")
    return [task for task in tasks if task.name in wanted and args.half in (None, task.half)]


def _chosen_methods(args: argparse.Namespace) -> list[Method]:
    if args.label in PEERS:
        raise InputError(f"{args.label} is the name of a peer. Choose another label.")
    settings = parse_sets(args.set)
    Config.parse(settings, "--set")
    own = Method(args.label, settings)
    return [own if name == OWN else Method(name, {}) for name in dict.fromkeys(args.methods)]


def main(description: str | None = None, words: list[str] | None = None) -> None:
    parser = _parser(description)
    args = parser.parse_args(words)
    if args.command == "table":
        print_report(load_all(args.out), args.method)
        return
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    try:
        run_missing(_chosen_tasks(args), _chosen_methods(args), seeds, args.out, args.workers)
    except InputError as error:
        parser.error(str(error))
