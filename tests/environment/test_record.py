"""Arguments of any type come back, and credentials reach no file."""

import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from toys import Follow

from neatgym import InputError, NeatPolicy, Trainer, evaluate
from neatgym.common.credentials import is_credential
from neatgym.viz.report import report
from neatgym.viz.summary import summary

SMALL = {"population": {"size": 4}, "validation": {"test_episodes": 5}}
RECEIVED = []


def make(**kwargs):
    RECEIVED.append(kwargs)
    return Follow()


def test_arguments_come_back_with_their_types():
    kwargs = {
        "pair": (1, [2.0, (None, True)]),
        "limit": -np.inf,
        "grid": np.arange(6, dtype=np.int16).reshape(2, 3),
        "rewards": {(0, 1): 5.0, 3: np.float32(0.1), "$tuple": "text"},
        "cells": {(1, 2), (3, 4)},
    }
    Trainer(make, SMALL, env_kwargs=kwargs, out="run", workers=1).train(generations=1)
    evaluate("run", make, episodes=2)
    found = RECEIVED[-1]
    assert found.pop("cells") == kwargs.pop("cells")
    assert repr(found) == repr(kwargs)


def test_an_object_is_asked_for_again_and_never_dropped():
    kwargs = {"table": Path("prices.csv"), "size": 3}
    result = Trainer(make, SMALL, env_kwargs=kwargs, out="run", workers=1).train(generations=1)
    evaluate(result.champion, make, episodes=2)
    assert RECEIVED[-1] == kwargs
    for attempt in (lambda: evaluate("run", make), lambda: Trainer.resume("run", make)):
        with pytest.raises(InputError, match="--env-kwarg table="):
            attempt()
    evaluate("run", make, episodes=2, env_kwargs={"table": kwargs["table"]})
    assert RECEIVED[-1] == kwargs


def test_naming_a_champions_own_id_keeps_its_arguments():
    champion = Trainer("Pendulum-v1", env_kwargs={"g": 2}).train(generations=1).champion
    own = evaluate(champion, episodes=3).returns
    assert np.array_equal(evaluate(champion, "Pendulum-v1", 3).returns, own)
    assert not np.array_equal(evaluate(champion, episodes=3, env_kwargs={"g": 10}).returns, own)


def test_credentials_reach_no_file_and_may_change_on_resume():
    secrets = {
        "api_key": "made-up-1",
        "broker": {"host": "example.invalid", "password": "made-up-2"},
        "feed": "wss://reader:made-up-3@example.invalid/prices",
    }
    trainer = Trainer(make, SMALL, env_kwargs=secrets | {"size": 3}, out="run", workers=1)
    champion = trainer.train(generations=1).champion
    champion.save("run/copy.json")
    report("run", env=make, env_kwargs=secrets)
    contents = [path.read_bytes() for path in Path("run").iterdir()]
    with zipfile.ZipFile("run/checkpoint.zip") as archive:
        contents.append(archive.read("header.json"))
    contents += [summary(champion).encode(), pickle.dumps(champion)]
    assert not any(b"made-up" in content for content in contents)
    assert NeatPolicy.load("run").env.describe() == "Follow size=3 api_key=... broker=... feed=..."
    with pytest.raises(InputError, match="api_key, broker, feed"):
        Trainer.resume("run", make)
    rotated = secrets | {"api_key": "made-up-4"}
    assert Trainer.resume("run", make, env_kwargs=rotated, workers=1).train(2).generations == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("token", "abc"),
        ("HF_TOKEN", "abc"),
        ("accessKeyId", "abc"),
        ("db_password", 1234),
        ("client_secret", "abc"),
        ("auth", ("user", "abc")),
        ("key", "abc"),
        ("alpaca_key", "0123456789abcdefgh"),
        ("headers", {"Authorization": "abc"}),
        ("headers", [("X-Api-Key", "abc")]),
        ("url", "postgresql://user:p/w@example.invalid/db"),
        ("url", "https://abc@example.invalid/"),
        ("urls", ["https://example.invalid/data?format=csv&apikey=abc"]),
        ("url", "https://example.invalid/blob?sv=1&sig=abc"),
        ("connection", "Server=example.invalid;Uid=user;Pwd=abc"),
    ],
)
def test_a_credential_is_recognised(name, value):
    assert is_credential(name, value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_tokens", 5),
        ("key", (3, 4)),
        ("obs_key", "state"),
        ("n_keys", 2),
        ("author", "someone"),
        ("passengers", "four"),
        ("api_key", None),
        ("url", "https://example.invalid/data?format=csv"),
        ("desc", ["SFF", "FHG"]),
    ],
)
def test_an_ordinary_argument_is_not_taken_for_one(name, value):
    assert not is_credential(name, value)
