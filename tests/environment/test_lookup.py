"""`train file.py` finds the one environment in a file, or lists the choices."""

import json
import sys
from pathlib import Path

import pytest

from neatgym import InputError
from neatgym.environment.environment import Environment

CLASS = """
import gymnasium as gym
import toys
from toys import Echo

class Maze(toys.Follow):
    pass

class Noisy(gym.ObservationWrapper):
    def observation(self, observation):
        return observation

def build_walls():
    return []
"""
FUNCTION = "def make(**kwargs):\n    return gym.wrappers.TimeLimit(Maze(**kwargs), 3)\n"


def write(request, text):
    """Modules stay imported, so each test needs a name of its own."""
    path = Path(f"file_{abs(hash(request.node.name))}.py")
    path.write_text(text)
    return str(path)


@pytest.mark.parametrize(
    ("text", "name", "limit"),
    [
        (CLASS, "Maze", 5000),
        (CLASS + FUNCTION, "Maze", 3),
        (CLASS + "gym.register('MazeA-v0', Maze, max_episode_steps=4)", "MazeA-v0", 4),
        (
            CLASS + "gym.register('MazeB-v0', f'{__name__}:Maze', max_episode_steps=2)",
            "MazeB-v0",
            2,
        ),
        (
            CLASS
            + "gym.register('MazeC-v0', Maze)\ndef make():\n    return gym.make('MazeC-v0', 7)",
            "MazeC-v0",
            7,
        ),
        (
            "import gymnasium as gym\ndef make_env():\n    return gym.make('Taxi-v4')",
            "Taxi-v4",
            200,
        ),
    ],
    ids=["class", "function", "id", "id by path", "function over id", "stock"],
)
def test_the_most_complete_form_is_found(request, text, name, limit):
    environment = Environment.open(write(request, text))
    assert (environment.name, environment.limit.steps) == (name, limit)


def test_the_examples_are_found_by_their_files():
    for file, name in (
        ("envs/breakout.py", "Bricks-v0"),
        ("envs/racing.py", "Racing-v0"),
        ("envs/battery.py", "HomeBattery-v0"),
        ("tests/compiled_target.py", "CompiledTarget-v0"),
    ):
        path = Path(__file__).parents[2] / file
        assert Environment.open(str(path)).name == name


def test_several_environments_are_listed_and_each_choice_works(request):
    file = write(request, CLASS + FUNCTION + "class Cave(toys.Follow):\n    pass\n")
    with pytest.raises(InputError, match="several") as caught:
        Environment.open(file)
    choices = str(caught.value).partition("Choose from: ")[2].split(", ")
    assert {Environment.open(choice).name for choice in choices} == {"Maze", "Cave"}


def test_a_file_without_one_is_refused(request):
    with pytest.raises(InputError, match="has no environment"):
        Environment.open(write(request, "from toys import Follow"))


@pytest.mark.parametrize("text", ["b.PY", "b.PY:make"])
def test_a_suffix_in_capitals_is_named(text):
    Path("b.PY").write_text(CLASS + FUNCTION)
    with pytest.raises(InputError, match=r"Rename b\.PY to b\.py"):
        Environment.open(text)


def test_a_run_is_named_after_its_environment(request, cli):
    file = write(request, CLASS + FUNCTION)
    result = json.loads(cli("train", f"{file}:make", "--steps", 100, "--json").stdout)
    assert (result["env"], result["champion"]) == ("Maze", "runs/Maze-seed0/champion.json")


def test_missing_arguments_are_named(request):
    text = "import toys\nclass Maze(toys.Follow):\n    def __init__(self, rows, columns): ...\n"
    with pytest.raises(InputError, match=r"needs a value for columns\. Give each with --env-kwarg"):
        Environment.open(write(request, text), {"rows": 3})


def test_a_file_for_the_old_gym_is_told_so(request, monkeypatch):
    monkeypatch.setitem(sys.modules, "gym", None)
    with pytest.raises(InputError, match="import gymnasium as gym"):
        Environment.open(write(request, "import gym"))
