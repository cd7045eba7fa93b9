"""Measures how close the compiled lander is to Gymnasium's Box2D one, for docs/environments.md.

    python scripts/fidelity.py [PART ...] [--episodes N] [--champions N] [--seed N]

Each part is a file in lander_fidelity/.
"""

from lander_fidelity import champions, flight, ranks
from support.parts import add_parts, by_name, new_parser

PARTS = by_name(flight, ranks, champions)


def main() -> None:
    parser = new_parser(__doc__, PARTS)
    add_parts(parser, PARTS)
    parser.add_argument("--episodes", type=int, default=champions.EPISODES, help="for a champion")
    parser.add_argument("--champions", type=int, default=champions.COUNT)
    parser.add_argument("--seed", type=int, default=0, help="of the first training run")
    args = parser.parse_args()
    if "flight" in args.parts:
        flight.run()
    if "ranks" in args.parts:
        ranks.run(args.seed)
    if "champions" in args.parts:
        champions.run(args.seed, args.champions, args.episodes)


if __name__ == "__main__":
    main()
