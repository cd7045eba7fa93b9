"""Runs one of the experiments behind docs/regions.md, search.md and memory-masks-names.md.

    python scripts/experiments.py NAME [--seeds N] [--first-seed N] [--strategy NAME] [--out FOLDER]

Each is a file in studies/. It prints a Markdown table, and most draw a figure.
"""

from pathlib import Path

from studies import maze, memory, paper, pendulums, retina, unmatched, walker
from support.parts import by_name, new_parser
from support.paths import IMAGES
from support.strategies import STRATEGIES

PARTS = by_name(retina, pendulums, walker, paper, unmatched, memory, maze)


def main() -> None:
    parser = new_parser(__doc__, PARTS)
    parser.add_argument("name", choices=PARTS)
    parser.add_argument("--seeds", type=int, help="as many as in the docs by default")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--strategy", choices=STRATEGIES, help="run only its arms")
    parser.add_argument("--out", type=Path, default=IMAGES, help="docs/images by default")
    args = parser.parse_args()
    experiment = PARTS[args.name]
    count = args.seeds or experiment.SEEDS
    strategies = [name for name in experiment.COVERS if args.strategy in (None, name)]
    if not strategies:
        parser.error(f"{args.name} has no arm for the {args.strategy} strategy")
    args.out.mkdir(parents=True, exist_ok=True)
    experiment.run(range(args.first_seed, args.first_seed + count), strategies, args.out)


if __name__ == "__main__":
    main()
