"""Damaged, foreign and oversized files."""

import io
import json
import random
import shutil
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import toys
from reference import CLASSIC

from neatgym import InputError, NeatPolicy, Population, Trainer, evaluate
from neatgym.storage.archive import read_archive, write_archive
from neatgym.storage.population_file import POPULATION_FORMAT


@pytest.fixture
def document(cartpole_run):
    return json.loads((cartpole_run / "champion.json").read_text())


def connection(source, target, **rest):
    return {
        "source": source,
        "target": target,
        "weight": 1.0,
        "enabled": True,
        "innovation": 99,
        **rest,
    }


DAMAGE = {
    "cycle": lambda d: d["genome"].update(connections=[connection(4, 5), connection(5, 4)]),
    "occurs twice": lambda d: d["genome"].update(connections=[connection(0, 5), connection(0, 5)]),
    "targets an input": lambda d: d["genome"].update(connections=[connection(4, 0)]),
    "does not exist": lambda d: d["genome"].update(connections=[connection(777, 4)]),
    "weight is nan": lambda d: d["genome"].update(
        connections=[connection(0, 4, weight=float("nan"))]
    ),
    "'swish'": lambda d: d["genome"]["nodes"][4].update(activation="swish"),
    "inputs must have ids": lambda d: d["genome"]["nodes"][0].update(id=5000),
    "genome is missing": lambda d: d.pop("genome"),
    "scaling is not for 4": lambda d: d["scaling"]["shift"].pop(),
    "spaces need": lambda d: d["action_space"].update(n=3),
    "spaces cannot be read": lambda d: d["observation_space"].update(shape=[10**12]),
    "newer than this neatgym": lambda d: d.update(version=99),
    "not a neatgym-champion": lambda d: d.update(format="other"),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_champion_is_refused_by_cause(cli, document, cause):
    DAMAGE[cause](document)
    Path("bad.json").write_text(json.dumps(document))
    error = cli("eval", "bad.json", status=2).stderr
    assert cause in error and "bad.json" in error and len(error) < 400


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"format": "neatgym-cha', "not valid JSON"),
        (b"[" * 10**6, "not valid JSON"),
        (b"\x80\x04pickle", "never opens a pickle"),
        (b"\xc3\x28binary", "UTF-8"),
    ],
    ids=["truncated", "deep", "pickle", "binary"],
)
def test_what_is_not_json_is_refused(content, cause):
    Path("bad.json").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        NeatPolicy.load("bad.json")


def test_an_oversized_champion_is_refused_unread():
    with open("huge.json", "wb") as file:
        file.truncate(10**11)
    with pytest.raises(InputError, match="limit of 64 MB"):
        NeatPolicy.load("huge.json")


def test_any_one_wrong_value_loads_or_is_refused_cleanly(document):
    rng, refused = random.Random(0), 0
    for _ in range(400):
        broken = holder = json.loads(json.dumps(document))
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key]) or rng.random() < 0.2:
                break
            holder = holder[key]
        holder[key] = rng.choice([None, -1, 10**30, 1e300, "x", [], {}, True, [[1]]])
        Path("bad.json").write_text(json.dumps(broken))
        try:
            policy = NeatPolicy.load("bad.json")
        except InputError:
            refused += 1
        else:
            action, _ = policy.predict(np.zeros(4), action_masks=[1, 1] if policy.masked else None)
            assert policy.action_space.contains(action)
    assert refused > 200


def test_a_champion_saved_on_windows_is_the_same(cartpole_run):
    text = (cartpole_run / "champion.json").read_text()
    Path("windows.json").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    NeatPolicy.load("windows.json").save("again.json")
    assert Path("again.json").read_text() == text


@pytest.mark.parametrize("name", ["planted:Thing-v0", "planted:make", "planted.py:make"])
def test_a_file_never_makes_neatgym_import_what_it_names(cli, document, name):
    Path("planted.py").write_text("raise SystemExit('imported')")
    document["env"]["id"] = name
    Path("champion.json").write_text(json.dumps(document))
    for command in (["eval"], ["replay", "--video", "a.gif"]):
        assert "--env" in cli(*command, "champion.json", status=2).stderr
    assert "planted" not in sys.modules


def test_a_wrapped_environment_is_not_mistaken_for_the_bare_one(cli):
    Trainer(toys.wrapped_cartpole, {"population": {"size": 10}}, out="run").train(generations=1)
    assert "TransformReward" in cli("eval", "run", status=2).stderr
    scores = json.loads(
        cli("eval", "run", "--env", "toys:wrapped_cartpole", "--episodes", 3, "--json").stdout
    )
    assert scores["returns"] == [2 * length for length in scores["lengths"]]


def test_an_id_that_now_means_something_else_is_not_used(cartpole_run, monkeypatch):
    shorter = replace(gym.spec("CartPole-v1"), max_episode_steps=9)
    monkeypatch.setitem(gym.registry, "CartPole-v1", shorter)
    with pytest.raises(InputError, match="--env"):
        evaluate(cartpole_run)


def test_recorded_arguments_are_used_again():
    Trainer("CartPole-v1", env_kwargs={"max_episode_steps": 7}, out="a").train(generations=1)
    assert evaluate("a").mean == 7
    Trainer("toys:Follow-v0", env_kwargs={"length": 3}, out="b").train(generations=1)
    assert set(evaluate("b", "toys:Follow-v0").lengths) == {3}


def test_a_champion_on_other_spaces_is_refused_with_both_shapes(cli, cartpole_run):
    for words in (
        ["eval", cartpole_run, "--env"],
        ["replay", cartpole_run, "--video", "a.gif", "--env"],
        ["train", "--from", cartpole_run],
    ):
        error = cli(*words, "Acrobot-v1", status=2).stderr
        assert "(4,)" in error and "(6,)" in error


def test_a_truncated_checkpoint_is_refused(cli, cartpole_run):
    checkpoint = Path(shutil.copytree(cartpole_run, "run"), "checkpoint.zip")
    checkpoint.write_bytes(checkpoint.read_bytes()[:5000])
    assert "checkpoint.zip is damaged" in cli("resume", "run", status=2).stderr


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda a: a["connections"]["source"].__setitem__(0, 10**6), "out of range"),
        (lambda a: a["nodes"]["activation"].__setitem__(2, 17), "out of range"),
        (lambda a: a["connection_start"].__setitem__(3, 10**9), "do not add up"),
        (lambda a: a["member_of"].__setitem__(0, -4), "species"),
        (lambda a: a.update(connections=a["connections"]["weight"]), "wrong shape or type"),
        (lambda a: a["connections"]["source"].__setitem__([0, 1], [2, 1]), "cycle"),
    ],
)
def test_a_population_that_would_mislead_a_kernel_is_refused(damage, cause):
    Population(1, 2, CLASSIC).save("population")
    archive = read_archive("population", POPULATION_FORMAT)
    damage(archive["arrays"])
    write_archive("population", POPULATION_FORMAT, archive)
    with pytest.raises(InputError, match=cause):
        Population.load("population")


@pytest.mark.parametrize("trick", ["pickle", "bomb", "false shape"])
def test_an_archive_cannot_run_code_or_take_the_memory(trick):
    Population(1, 2).save("population")
    member = io.BytesIO()
    if trick == "false shape":
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        )
    else:
        np.save(member, np.array([print]) if trick == "pickle" else np.zeros(10**7))
    with zipfile.ZipFile("population", "a", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("extra.npy", member.getvalue())
    with pytest.raises(InputError, match="damaged"):
        Population.load("population")
