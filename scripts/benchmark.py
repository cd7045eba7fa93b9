"""Times neatgym beside neat-python and a bare Gymnasium loop, for docs/benchmarks.md.

    python scripts/benchmark.py [PART ...] [--seeds N] [--rows NAME ...] [--scale X]

Each part is a file in benchmarks/. Run them on an idle machine. Together they take about 30
minutes on 2 cores.
"""

from benchmarks import (
    engine,
    evolution,
    holds,
    locomotion,
    memory,
    predict,
    rates,
    search,
    sizes,
    solve,
)
from support.parts import add_parts, by_name, new_parser, title
from support.paths import in_temporary_folder

from neatgym.rollout.gymnasium.pools import core_count

PARTS = by_name(search, rates, sizes, evolution, predict, solve, holds, engine, locomotion, memory)
SEEDS = 10


def main() -> None:
    parser = new_parser(__doc__, PARTS)
    add_parts(parser, PARTS)
    parser.add_argument(
        "--seeds",
        type=int,
        default=SEEDS,
        help="for search, rates, solve, holds and locomotion",
    )
    parser.add_argument(
        "--rows", nargs="+", choices=search.ROWS, default=list(search.ROWS), help="for search"
    )
    parser.add_argument(
        "--scale",
        type=float,
        default=1.0,
        help="for search: multiplies budgets and episodes",
    )
    args = parser.parse_args()
    print(f"{core_count()} cores")
    with in_temporary_folder():
        for name in args.parts:
            print(f"{name}: {title(PARTS[name])}", flush=True)
            options = (args.rows, args.scale) if PARTS[name] is search else ()
            PARTS[name].run(range(args.seeds), *options)


if __name__ == "__main__":
    main()
