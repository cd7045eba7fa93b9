"""Whether champions of the compiled physics score the same on the real simulators.

Compares each champion in agents/ in the model with the score that its file records.

    python scripts/fidelity.py agents
"""

from shipped_agents.plans import PLANS, file_of
from support.tables import print_header, print_row, with_interval

from neatgym import NeatPolicy
from physics_fidelity.models import PHYSICS_TASKS, mean_in_model


def run() -> None:
    print_header(["Task", "Real (95% interval)", "Model", "Difference"])
    for task in PHYSICS_TASKS:
        if task.id not in PLANS:
            continue
        policy = NeatPolicy.load(file_of(task.id))
        real = policy.test
        model = mean_in_model(policy)
        difference = f"{(model - real.mean) / abs(real.mean):+.1%}"
        print_row([task.id, with_interval(real.mean, real.ci, ".5g"), f"{model:.5g}", difference])
