"""neatgym itself, without recipes: a `Trainer` on environments, and ask and tell on data."""

from collections.abc import Mapping

from neatgym import Config, Population, Trainer
from suite_parts.curves import Curve
from suite_parts.problems import ControlProblem, Problem

_SHORTEST_TEST = {"validation": {"test_episodes": 1}}  # the curve has episodes of its own


def search(problem: Problem, curve: Curve, settings: Mapping[str, object]) -> None:
    config = Config.from_dict(settings)
    if isinstance(problem, ControlProblem):
        _train(problem, curve, config.updated(_SHORTEST_TEST))
    else:
        _ask_and_tell(problem, curve, config)


def _train(problem: ControlProblem, curve: Curve, config: Config) -> None:
    engine = problem.task.engine
    trainer = Trainer(problem.environment, config, problem.seed, engine, workers=1, recipe=False)
    budget = problem.task.budget

    def offer_champion(_: object) -> None:
        steps, _ = trainer.spent()
        curve.offer(trainer.champion.to_agents(), min(steps, budget))

    result = trainer.train(steps=budget, target=None, callback=offer_champion)
    problem.spent, _ = trainer.spent()
    curve.conclude(result.champion.to_agents())


def _ask_and_tell(problem: Problem, curve: Curve, config: Config) -> None:
    population = Population(problem.n_inputs, problem.n_outputs, config, problem.seed)
    while problem.has_budget:
        population.tell(problem.fitness(population.ask()))
        curve.offer(population.best.network, problem.spent)
