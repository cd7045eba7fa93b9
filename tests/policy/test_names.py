"""Names of inputs and actions: where they come from, and where they go."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import toys
from gymnasium import spaces, wrappers
from reference import build, random_genome

from neatgym import InputError, NeatPolicy, Population, Trainer, check
from neatgym.policy.names import node_names, used_inputs

SMALL = {"population": {"size": 8}, "validation": {"test_episodes": 2}}


def named(inputs=("sign", "noise"), actions=("no", "yes"), env=None):
    env = env or toys.Follow()
    env.observation_names = inputs
    env.action_names = actions
    return env


def in_metadata():
    env = toys.Follow()
    env.metadata = {"observation_names": ["sign", "noise"], "action_names": ["no", "yes"]}
    return env


def names_for(env, hidden=0):
    made = gym.make(env) if isinstance(env, str) else env
    prefix = "single_" if isinstance(made, gym.vector.VectorEnv) else ""
    sizes = [spaces.flatdim(getattr(made, f"{prefix}{x}_space")) for x in ("observation", "action")]
    return node_names(NeatPolicy.from_genome(random_genome(*sizes, hidden, seed=0), env))


def swapped(env):
    return wrappers.TransformObservation(env, lambda seen: seen[::-1], None)


@pytest.mark.parametrize("make", [named, in_metadata])
@pytest.mark.parametrize(
    ("wrap", "expected"),
    [
        (lambda env: env, "sign noise no yes"),
        (lambda env: wrappers.FlattenObservation(wrappers.TimeLimit(env, 9)), "sign noise no yes"),
        (swapped, "obs[0] obs[1] no yes"),
        (lambda env: named(["noise", "sign"], None, swapped(env)), "noise sign no yes"),
        (
            lambda env: wrappers.TimeAwareObservation(wrappers.TimeLimit(env, 9)),
            "obs[0] obs[1] obs[2] no yes",
        ),
        (lambda env: gym.vector.SyncVectorEnv([lambda: swapped(env)]), "obs[0] obs[1] no yes"),
    ],
)
def test_names_pass_the_wrappers_that_keep_their_meaning(make, wrap, expected):
    assert names_for(wrap(make())) == expected.split()


def test_forms_of_names():
    env = named(np.array(["h1", "left"]), {1: "a\n<b>", 0: "left"})
    assert names_for(env, hidden=2) == ["h1", "left", "action.left", "a\\n<b>", "h2", "h3"]
    echo = toys.Echo(
        spaces.Tuple((spaces.Box(0, 1, (1,)), spaces.Discrete(2, start=-1))),
        spaces.MultiDiscrete([2, 1]),
    )
    expected = ["fuel", "side:-1", "side:0", "gear:0", "gear:1", "horn:0"]
    assert names_for(named(["fuel", "side"], ["gear", "horn"], echo)) == expected


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (["a"], "has 1 name, but needs 2"),
        (["a", "a"], "'a' more than once"),
        (["a", " "], "empty"),
        ("ab", "is 'ab', and must be a list"),
        ([1, 2], "must be a list of texts"),
    ],
)
def test_wrong_names_are_refused_unless_the_settings_replace_them(inputs, message):
    with pytest.raises(InputError, match=f"observation_names of Follow .*{message}.*names.inputs"):
        Trainer(named(inputs), engine="gymnasium")
    assert "observation_names" in check(named(inputs)).reason
    trainer = Trainer(named(inputs), {"names": {"inputs": ["a", "b"]}}, engine="gymnasium")
    assert (trainer.env.input_names, trainer.env.action_names) == (["a", "b"], ["no", "yes"])


def test_wrong_names_in_the_settings():
    with pytest.raises(InputError, match=r"names.actions has 3 names, but needs 1 or 2"):
        Trainer(named(), {"names": {"actions": ["a", "b", "c"]}}, engine="gymnasium")


def test_champions_and_checkpoints_keep_names():
    Trainer(named(), SMALL, engine="gymnasium", out="run").train(1, target=None)
    assert node_names(NeatPolicy.load("run"))[:4] == ["sign", "noise", "no", "yes"]
    changes = {"names": {"actions": ["minus", "plus"]}}
    champion = Trainer.resume("run", toys.Follow(), config=changes).train(2, target=None).champion
    assert node_names(champion)[:4] == ["sign", "noise", "minus", "plus"]
    child = Trainer(toys.Follow(), SMALL, engine="gymnasium", start_from="run")
    assert child.env.action_names == ["minus", "plus"]
    document = json.loads(Path("run/champion.json").read_text())
    document["env"]["input_names"].append("third")
    Path("bad.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="input_names has 3 names"):
        NeatPolicy.load("bad.json")


def regions(*inputs, outputs=()):
    first = {"name": "pole", "nodes": 1, "inputs": [*inputs], "outputs": [*outputs]}
    return SMALL | {"regions": [first, {"name": "cart", "inputs": [0]}]}


def test_regions_by_name_give_the_run_that_indices_give():
    by_name = regions("angle", 3, outputs=["push_right"])
    Trainer("CartPole-v1", by_name, out="run").train(1, target=None)
    resumed = Trainer.resume("run", config=by_name).train(2, target=None)
    by_index = Trainer("CartPole-v1", regions(2, 3, outputs=[1])).train(2, target=None)
    assert resumed.champion.genome == by_index.champion.genome


def test_the_name_of_a_choice_stands_for_all_its_values():
    env = named(actions=["answer"])
    config = Trainer(env, regions("noise", outputs=["answer"]), engine="gymnasium").config
    assert (config.regions[0].inputs, config.regions[0].outputs) == ([1], [0, 1])


def test_wrong_names_in_regions():
    with pytest.raises(InputError, match=r"unknown input, 'angel'. Did you mean 'angle'"):
        Trainer("CartPole-v1", regions("angel"))
    with pytest.raises(InputError, match="input 0 is owned twice"):
        Trainer("CartPole-v1", regions("position"))
    with pytest.raises(InputError, match="Give its index"):
        Population(4, 2, regions("angle"))


@pytest.mark.parametrize(
    "task", "Hopper Walker2d HalfCheetah Ant Humanoid Pusher Reacher InvertedDoublePendulum".split()
)
def test_each_named_torque_drives_the_joint_of_its_name(task):
    names = names_for(f"{task}-v5")
    assert len(set(names)) == len(names)
    assert not any(name.startswith(("obs[", "action")) for name in names)
    env = gym.make(f"{task}-v5").unwrapped
    env.reset(seed=0)
    for motor, name in enumerate(names[-env.model.nu :]):
        if name.endswith("_torque"):
            joint = env.data.joint(env.model.actuator_trnid[motor, 0])
            joint.qpos = 0.123
            joint.qvel = 0.456
            seen = dict(zip(names, env._get_obs()))
            stem = name.removesuffix("_torque")
            assert (seen[stem], seen[f"{stem}_speed"]) == (0.123, 0.456)
            joint.qpos = joint.qvel = 0


def test_a_bare_genome():
    genome = build(2, 1, {(1, 7): 1.0, (7, 2): 1.0}, [7])
    assert node_names(genome) == ["x0", "x1", "y0", "h1"]
    assert node_names(genome.named(["a", "b"], ["c"])) == ["a", "b", "c", "h1"]
    assert used_inputs(genome) == [1]


def test_the_settings_may_name_a_choice_as_a_whole():
    settings = {"names": {"inputs": ["cell"], "actions": ["move"]}}
    Trainer("FrozenLake-v1", settings, engine="gymnasium", workers=1, out="run").train(1)
    trainer = Trainer.resume("run", workers=1)
    assert trainer.config.names.inputs == ["cell"]
    names = node_names(trainer.train(2).champion)
    assert (names[15], names[16]) == ("cell:15", "move:0")
