"""Slow, obvious versions of what the kernels do, and builders of genomes."""

import functools
import math

import gymnasium as gym
import numpy as np

from neatgym import Config, Genome

FUNCTIONS = {
    "sigmoid": lambda x: 1 / (1 + math.exp(-x)) if x > -700 else 0.0,
    "tanh": math.tanh,
    "relu": lambda x: max(x, 0.0),
    "leaky_relu": lambda x: x if x > 0 else 0.01 * x,
    "step": lambda x: float(x > 0),
    "gaussian": lambda x: math.exp(-x * x),
    "linear": lambda x: x,
    "softplus": lambda x: math.log1p(math.exp(x)) if x < 700 else x,
}
OPERATORS = [
    "weight_shift",
    "bias_shift",
    "add_connection",
    "remove_connection",
    "add_node",
    "remove_node",
    "rewire",
    "change_activation",
    "toggle_connection",
]
CLASSIC = {"search": {"strategy": "classic"}}
STRATEGIES = ["adaptive", "classic"]


def slow_step(genome, x, previous):
    """Every node's value by id, given those of the previous step."""
    nodes = {node.id: node for node in genome.nodes}

    @functools.cache
    def value(identity):
        if identity < len(x):
            return float(x[identity])
        total = nodes[identity].bias
        for c in genome.connections:
            if c.enabled and c.target == identity:
                total += c.weight * (previous.get(c.source, 0) if c.recurrent else value(c.source))
        return FUNCTIONS[nodes[identity].activation](total)

    return {identity: value(identity) for identity in nodes}


def slow_sequence(genome, sequence):
    """The outputs at each step."""
    values = {}
    outputs = []
    for x in sequence:
        values = slow_step(genome, x, values)
        outputs.append([values[node.id] for node in genome.nodes if node.kind == "output"])
    return outputs


def slow_outputs(genome, x):
    return slow_sequence(genome, [x])[0]


def enabled(genome):
    """The weights of its enabled connections that are not recurrent."""
    return {
        (c.source, c.target): c.weight for c in genome.connections if c.enabled and not c.recurrent
    }


def hidden(genome):
    return [node for node in genome.nodes if node.kind == "hidden"]


def check_invariants(genome):
    ids = [node.id for node in genome.nodes]
    pairs = [(c.source, c.target, c.recurrent) for c in genome.connections]
    assert len(set(ids)) == len(ids)
    assert len(set(pairs)) == len(pairs)
    assert all(s in ids and t in ids and t >= genome.n_inputs for s, t, _ in pairs)
    assert all(math.isfinite(c.weight) for c in genome.connections)
    assert all(math.isfinite(node.bias) for node in genome.nodes)
    connections = set(enabled(genome))
    while connections:  # an acyclic graph always has a connection whose source nothing feeds
        fed = {target for _, target in connections}
        free = {connection for connection in connections if connection[0] not in fed}
        assert free, f"a cycle among {connections}"
        connections -= free


def build(
    n_inputs,
    n_outputs,
    connections,
    hidden_ids=(),
    off=(),
    regions=None,
    activation="linear",
    biases=None,
):
    """A genome from {(source, target): weight}."""
    kinds = ["input"] * n_inputs + ["output"] * n_outputs + ["hidden"] * len(hidden_ids)
    nodes = [
        {
            "id": identity,
            "kind": kind,
            "bias": (biases or {}).get(identity, 0.0),
            "activation": activation if kind == "hidden" else "linear",
            "region": (regions or {}).get(identity),
        }
        for identity, kind in zip([*range(n_inputs + n_outputs), *hidden_ids], kinds)
    ]
    connections = [
        {"source": s, "target": t, "weight": w, "enabled": (s, t) not in off, "innovation": n}
        for n, ((s, t), w) in enumerate(connections.items())
    ]
    return Genome.from_dict({"nodes": nodes, "connections": connections})


def random_genome(n_inputs, n_outputs, n_hidden, seed, fan_in=4):
    """A large genome that uses all eight activations, with every node in use."""
    rng = np.random.default_rng(seed)
    names = list(FUNCTIONS)
    outputs = list(range(n_inputs, n_inputs + n_outputs))
    inner = (n_inputs + n_outputs + rng.permutation(n_hidden)).tolist()
    order = [*range(n_inputs), *inner, *outputs]
    connections = {}
    for place in range(n_inputs, len(order)):
        for source in rng.choice(order[:place], min(fan_in, place), replace=False).tolist():
            connections[source, order[place]] = rng.normal(0, 0.6)
    for node in set(inner) - {source for source, _ in connections}:
        connections[node, outputs[node % n_outputs]] = rng.normal(0, 0.3)
    data = build(n_inputs, n_outputs, connections, sorted(inner)).to_dict()
    for node in data["nodes"][n_inputs:]:
        node["bias"] = rng.normal(0, 0.3)
        if node["kind"] == "hidden":
            node["activation"] = names[node["id"] % 8]
    return Genome.from_dict(data)


def with_memory(genome, count, seed):
    """With this many recurrent connections more, between random nodes."""
    rng = np.random.default_rng(seed)
    data = genome.to_dict()
    ids = [node.id for node in genome.nodes]
    pairs = [(source, target) for source in ids for target in ids[genome.n_inputs :]]
    for source, target in rng.permutation(pairs)[:count].tolist():
        weight = rng.normal(0, 0.3)
        data["connections"].append(
            {"source": source, "target": target, "weight": weight, "recurrent": True}
        )
    return Genome.from_dict(data)


def only(regions=(), **mutation):
    """Settings in which no operator fires but those that are named."""
    settings = {"mutation": dict.fromkeys(OPERATORS, 0.0) | mutation, "regions": list(regions)}
    return Config.from_dict(settings)


def near_share(hits, trials, probability):
    """Whether a count is within 4.5 standard deviations of its expectation."""
    return abs(hits - trials * probability) <= 4.5 * math.sqrt(
        trials * probability * (1 - probability)
    )


def plain_loop(policy, env, seeds):
    """Returns from the loop in Gymnasium's own README."""
    returns = []
    for seed in seeds:
        made = gym.make(env) if isinstance(env, str) else env()
        observation, _ = made.reset(seed=seed)
        total = 0.0
        done = False
        while not done:
            action = policy.predict(observation, deterministic=True)[0]
            observation, reward, terminated, truncated, _ = made.step(action)
            total += float(reward)
            done = terminated or truncated
        returns.append(total)
    return np.array(returns)


def users_loop(policy, env, seeds):
    """As `plain_loop`, but as most people write it: one environment for all episodes."""
    return plain_loop(policy, lambda: env, seeds)
