"""Trains the champions in agents/ again, and prints the table of docs/champions.md.

    python scripts/train_agents.py [ENV ...]            train, prune, score and write
    python scripts/train_agents.py [ENV ...] --score    only score the files that are there

The seeds and budgets are in shipped_agents/plans.py.
"""

from shipped_agents.plans import PLANS
from shipped_agents.training import COLUMNS, score_agent, train_agent
from support.parts import new_parser, one_of
from support.tables import print_header, print_row


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument(
        "envs", nargs="*", type=one_of(PLANS), default=list(PLANS), help="all by default"
    )
    parser.add_argument("--score", action="store_true")
    args = parser.parse_args()
    if args.score:
        for env_id in args.envs:
            print(env_id, score_agent(env_id, PLANS[env_id]))
        return
    print_header(COLUMNS)
    for env_id in args.envs:
        print_row(train_agent(env_id, PLANS[env_id]))


if __name__ == "__main__":
    main()
