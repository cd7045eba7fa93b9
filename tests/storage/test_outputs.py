"""An output replaces nothing that could not be made again."""

import os
import shutil
import threading
from pathlib import Path

import pytest

from neatgym import InputError, NeatPolicy, Population, Trainer


@pytest.fixture
def champion(cartpole_run):
    return NeatPolicy.load(cartpole_run)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("frozen.json", "read-only"),
        ("maze.py", "source code"),
        ("link.json", "source code"),
        ("run/champion.json", "run's own"),
        ("run/checkpoint.zip", "run's own"),
        ("run", "not an ordinary file"),
    ],
)
def test_what_cannot_be_made_again_is_kept(champion, cartpole_run, name, cause):
    shutil.copytree(cartpole_run, "run")
    Path("maze.py").write_text("# mine")
    Path("link.json").symlink_to("maze.py")
    Path("frozen.json").write_text("{}")
    Path("frozen.json").chmod(0o444)
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for saved in (champion, Population(1, 1)):
        with pytest.raises(InputError, match=cause):
            saved.save(name)
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_an_earlier_output_is_replaced_and_keeps_its_mode(champion):
    Path("champion.json").write_text("{}")
    Path("champion.json").chmod(0o600)
    champion.save("champion.json")
    assert NeatPolicy.load("champion.json").genome == champion.genome
    assert Path("champion.json").stat().st_mode & 0o777 == 0o600


def test_threads_may_save_to_one_file(champion):
    errors = []

    def save_and_load():
        try:
            for _ in range(30):
                champion.save("best.json")
                NeatPolicy.load("best.json")
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=save_and_load) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not errors
    assert os.listdir() == ["best.json"]


def test_a_file_that_is_briefly_in_use_is_replaced_afterwards(champion, monkeypatch):
    replace = os.replace
    refusals = [PermissionError(13, "Access is denied")] * 2

    def busy(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", busy)
    champion.save("best.json")
    assert NeatPolicy.load("best.json").genome == champion.genome


def test_a_run_leaves_the_other_files_of_its_folder_alone():
    mine = [
        Path(".champion.old.partial.txt"),
        Path("notes.txt"),
        Path(".champion.mine.partial.json"),
    ]
    for path in mine:
        path.write_text("mine")
    trainer = Trainer("CartPole-v1", out=".")
    Path("config.toml").write_text("# written after the run was set up")
    with pytest.raises(InputError, match="never overwrites"):
        trainer.train(generations=1)
    Path("config.toml").unlink()
    trainer.train(generations=1)
    assert all(path.read_text() == "mine" for path in mine)
