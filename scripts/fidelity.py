"""Measures how close the compiled models are to Gymnasium's own simulators.

    python scripts/fidelity.py [PART ...] [--episodes N] [--champions N] [--seed N]

Each part is a file in lander_fidelity/, for docs/environments.md, or in physics_fidelity/, for
docs/physics.md. The options are for the lander.
"""

from lander_fidelity import champions, flight, ranks
from physics_fidelity import agents, steps
from support.parts import add_parts, by_name, new_parser

PARTS = by_name(flight, ranks, champions, steps, agents)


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
    if "steps" in args.parts:
        steps.run()
    if "agents" in args.parts:
        agents.run()


if __name__ == "__main__":
    main()
