import csv
import json
import os
import pty
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from neatgym import Config, InputError
from neatgym.training.recipes import recipe_for, recipe_ids


def test_train_writes_a_folder_and_prints_one_json_object(cli):
    Path("mine.toml").write_text("[population]\nsize = 40\n[mutation]\nrewire = 0.5\n")
    words = "train CartPole-v1 --config mine.toml --set population.size=50 --out run --json"
    result = json.loads(cli(*words.split()).stdout)
    assert (result["engine"], result["solved"], result["champion"]) == (
        "compiled",
        True,
        "run/champion.json",
    )
    last_row = list(csv.DictReader(Path("run/metrics.csv").read_text().splitlines()))[-1]
    assert result["env_steps"] == int(last_row["env_steps"])
    assert 0 < result["search_seconds"] < result["total_seconds"]
    resolved = Config.load("run/config.toml")
    assert (resolved.population.size, resolved.mutation.rewire) == (50, 0.5)
    assert len(Path("run/metrics.csv").read_text().splitlines()) == result["generations"] + 1
    again = json.loads(cli("eval", "run", "--seed", result["test_seed"], "--json").stdout)
    assert (again["mean"], again["ci"]) == (result["test_mean"], result["test_ci"])
    shorter = cli("resume", "run", "--test-episodes", 7, "--json").stdout
    assert json.loads(shorter)["test_episodes"] == 7


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train CartPole-v1 --set mutation.add_nod=0.1", "Did you mean 'add_node'"),
        ("train CartPole-v1 --set add_node=0.1", "Did you mean 'mutation.add_node'"),
        ("train CartPole-v1 --set mutation.add_node=7", "mutation.add_node is 7"),
        ("train CartPole-v1 --set mutation.add_node=true", "cannot be true"),
        ("train CartPole-v1 --set population.size=1", "population.size is 1"),
        ("train CartPole-v1 --set search.strategy=adaptive --set species.target=3", "classic"),
        ("train CartPole-v1 --set population", "KEY=VALUE"),
        ("train CartPole-v1 --set race.schedule=[[0.5,1]]", "first stage"),
        ("train CartPole-v1 --config missing.toml", "missing.toml"),
        ("train CartPole-v1 --engine fast", "no engine 'fast'"),
        ("train CartPole-v1 --workers 0", "workers"),
        ("train CartPole-v1 --seed -1", "seed"),
        ("train CartPole-v1 --target high", "target"),
        ("train CartPole-v1 --env-kwarg mass=2", "mass"),
        ("train CartPol-v1", "CartPole"),
        ("train LunarLander-v2", "LunarLander-v3"),
        ("train nowhere:Thing-v0", "no module 'nowhere'"),
        ("eval missing.json", "missing.json"),
        ("resume nowhere", "no run to resume"),
        ("report nowhere", "not a run's folder"),
    ],
)
def test_bad_input_gets_a_short_message_and_leaves_nothing(cli, words, cause):
    error = cli(*words.split(), status=2).stderr.splitlines()[-1]
    assert error.startswith("Error: ") and cause in error and len(error) < 300
    assert not list(Path().glob("runs/*"))


@pytest.mark.parametrize(
    ("module", "words", "extra"),
    [
        ("Box2D", "train LunarLander-v3", "box2d"),
        ("mujoco", "train Swimmer-v5", "mujoco"),
        ("stable_baselines3", "compare CartPole-v1", "sb3"),
        ("distributed", "train CartPole-v1 --cluster tcp://127.0.0.1:1", "cluster"),
        ("onnx", "export RUN --out a.onnx", "onnx"),
        ("imageio_ffmpeg", "replay RUN --video a.mp4", "video"),
        ("tensorboardX", "train CartPole-v1 --tensorboard", "tensorboard"),
    ],
)
def test_a_missing_extra_gives_the_install_command(python, cartpole_run, module, words, extra):
    code = f"import sys; sys.modules[{module!r}] = None; from neatgym.cli import main; main()"
    error = python("-c", code, *words.replace("RUN", str(cartpole_run)).split(), status=2).stderr
    assert f'pip install ".[{extra}]"' in error and "Traceback" not in error


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        ("--help", "numpy numba gymnasium pydantic rich"),
        (
            "train CartPole-v1",
            "torch matplotlib distributed onnx pygame Box2D "
            "neatgym.sims.lander_ground numba.np.linalg",
        ),
        ("show RUN", "torch matplotlib neatgym.training.trainer"),
    ],
)
def test_a_command_loads_only_what_it_needs(python, cli, cartpole_run, words, unwanted):
    arguments = words.replace("RUN", str(cartpole_run)).split()
    cli(*arguments)  # so that nothing is left to compile
    log = python("-X", "importtime", "-m", "neatgym", *arguments).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & set(unwanted.split())


def test_a_terminal_gets_a_live_display_and_a_pipe_gets_plain_lines(cli):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "neatgym", "train", "CartPole-v1"]
    subprocess.run(
        command,
        stderr=theirs,
        stdout=subprocess.DEVNULL,
        check=True,
        env=os.environ | {"TERM": "xterm"},
    )
    live, plain = os.read(ours, 10**6).decode(), cli("train", "CartPole-v1").stderr
    assert "\x1b[" in live and "\x1b" not in plain
    for word in (
        "Engine: compiled",
        "generation",
        "best",
        "mean",
        "validation",
        "species",
        "steps/s",
        "time left",
    ):
        assert word in live and word in plain


def test_tensorboard_reads_the_log(cli, monkeypatch):
    stopped_clock = SimpleNamespace(time=lambda: 1.8e9)  # both runs start within one second
    monkeypatch.setattr("tensorboardX.event_file_writer.time", stopped_clock)
    cli(*"train Pendulum-v1 --generations 3 --tensorboard --out run".split())
    cli(*"resume run --generations 5 --tensorboard".split())
    events = EventAccumulator("run/tensorboard").Reload().Scalars("validation")
    assert [event.step for event in events] == [1, 2, 3, 4, 5]


def test_list_and_every_recipe(cli):
    rows = {row["id"]: row for row in json.loads(cli("list", "--json").stdout)["environments"]}
    assert {rows[name]["engine"] for name in ("LunarLander-v3", "Hopper-v5")} == {"compiled"}
    for env_id in recipe_ids():
        assert rows[env_id]["recipe"]
        assert recipe_for(env_id).model_fields_set
        assert recipe_for(env_id).is_adaptive


def test_a_config_saved_on_windows_reads_the_same():
    config = Config.from_dict(
        {"regions": [{"name": "Bein ü", "nodes": 2}], "race": {"schedule": [[1, 2]]}}
    )
    Path("windows.toml").write_bytes(config.to_toml().replace("\n", "\r\n").encode("utf-8-sig"))
    assert Config.load("windows.toml").to_dict() == config.to_dict()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[mutaton]", "bad.toml: unknown key 'mutaton'. Did you mean 'mutation'"),
        ("[mutation]\nadd_node = 0,5", "line 2"),
        ("a = " + "[" * 10**5, "not valid TOML"),
        ("[[regions]]\nname='a'\n[[regions]]\nname='a'", "two regions are named 'a'"),
        (
            "[[regions]]\nname='a'\ninputs=[1]\n[[regions]]\nname='b'\ninputs=[1]",
            "input 1 is owned twice, by regions 'a' and 'b'",
        ),
        ("[[regions]]\nname='leg'\nactivation='tan'", "'leg'.*'tan'"),
        ("[[regions]]\nname='leg'\noutputs=[2]", "Region 'leg' owns output 2"),
        ("[[regions]]\nname='leg'\ninputs=[-1]", "'leg'.*-1"),
    ],
    ids=range(8),
)
def test_a_bad_config_file_is_refused_by_name(text, cause):
    from neatgym import Population

    Path("bad.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Population(4, 2, "bad.toml")
