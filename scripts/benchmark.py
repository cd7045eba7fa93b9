"""Times neatgym beside neat-python and a bare Gymnasium loop, for docs/benchmarks.md.

    python scripts/benchmark.py [PART ...] [--seeds N]

Each part is a file in benchmarks/. Run them on an idle machine. Together they take about 25
minutes on 2 cores.
"""

from benchmarks import engine, evolution, general, holds, memory, predict, rates, sizes, solve
from support.parts import add_parts, by_name, new_parser, title
from support.paths import in_temporary_folder

from neatgym.rollout.gymnasium.pools import core_count

PARTS = by_name(rates, sizes, evolution, predict, solve, holds, engine, general, memory)
SEEDS = 10


def main() -> None:
    parser = new_parser(__doc__, PARTS)
    add_parts(parser, PARTS)
    parser.add_argument(
        "--seeds", type=int, default=SEEDS, help="for rates, solve, holds and general"
    )
    args = parser.parse_args()
    print(f"{core_count()} cores")
    with in_temporary_folder():
        for name in args.parts:
            print(f"{name}: {title(PARTS[name])}", flush=True)
            PARTS[name].run(range(args.seeds))


if __name__ == "__main__":
    main()
