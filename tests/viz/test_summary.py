import re

import numpy as np
from gymnasium.spaces import Box
from reference import FUNCTIONS, build, random_genome, slow_step, with_memory

from neatgym import NeatPolicy
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.policy.names import node_names
from neatgym.viz.summary import summary


def run_equations(policy, **inputs):
    """Every value that the printed equations compute."""
    lines = summary(policy).replace("\n    ", " ").splitlines()
    source = "\n".join(line for line in lines if " = " in line)
    values = FUNCTIONS | inputs
    source = re.sub(r"previous\((\w+)\)", r"\1_before", source)
    exec(source.replace("·", "*").replace("'", "_"), values)
    return values


def test_the_equations_are_the_policy():
    plain = NeatPolicy.from_genome(random_genome(2, 3, 8, seed=0), "MountainCar-v0")
    scaling = Preprocessor(plain.observation_space, plain.action_space, [-0.5, 0], [4, 50])
    policy = NeatPolicy(plain.genome, scaling, plain.env)
    values = run_equations(policy, position=-0.3, speed=0.02)
    outputs = [values[name] for name in ("push_left", "coast", "push_right")]
    np.testing.assert_allclose(outputs, policy.node_values(np.array([-0.3, 0.02]))[2:5], atol=0.02)


def test_the_equations_keep_the_digits_of_a_large_shift():
    clock = Box(0, 2e9, (), np.float64)
    scaling = Preprocessor(clock, Box(-1, 1, ()), shift=1_700_000_150, scale=0.01)
    policy = NeatPolicy(build(1, 1, {(0, 1): 1.0}), scaling, EnvRecord(id="Clock"))
    assert abs(run_equations(policy, obs=1_700_000_200)["action"] - 0.5) < 0.01


def test_a_step_limit_is_shown_only_if_there_is_one():
    policy = NeatPolicy.from_genome(random_genome(4, 2, 0, seed=0), "CartPole-v1")
    policy.env = EnvRecord(id="Toy")
    assert "are cut" not in summary(policy)
    policy.env = EnvRecord(id="Toy", max_steps=5000)
    assert "episodes are cut at 5,000 steps" in summary(policy)


def test_a_large_network_has_no_equations():
    text = summary(NeatPolicy.from_genome(random_genome(4, 2, 30, seed=0), "CartPole-v1"))
    assert "Too large for equations" in text
    assert " = " not in text


def test_the_equations_of_a_bare_genome_with_memory():
    genome = with_memory(random_genome(2, 2, 3, seed=0), 12, seed=0).named(["a", "b"], ["y", "z"])
    first = slow_step(genome, [0.5, -1], {})
    second = slow_step(genome, [2, 0.25], first)
    names = node_names(genome)
    before = {f"{name}_before": first[node.id] for name, node in zip(names, genome.nodes)}
    values = run_equations(genome, a=2, b=0.25, **before)
    np.testing.assert_allclose([values["y"], values["z"]], [second[2], second[3]], atol=0.02)
    assert "12 of them recurrent" in summary(genome)
