"""The places at which translated code gives up, and what a user is told about them."""

import linecache
import os
from typing import NamedTuple

from neatgym.errors import InputError

GENERAL_ADVICE = "Write it with numbers, lists, dicts and NumPy arrays, or do it in reset"
OUTSIDE_ADVICE = "Keep it in an attribute that reset sets, or leave it out while training"
EFFECT_ADVICE = "If training can do without it, move it to render or put it behind an option"
TEXT_ADVICE = "Use numbers or tuples as keys and states"
ENDLESS = "has a loop that does not end"
_QUOTED = 60  # characters of the line


class Stop(NamedTuple):
    """A place in the user's code. It has `advice` if it cannot compile, and none if it raises."""

    what: str
    advice: str = ""
    file: str = ""
    line: int = 0

    @property
    def is_endless(self) -> bool:
        return self.what == ENDLESS

    @property
    def is_effect(self) -> bool:
        """Whether the code there may do something outside the environment."""
        return self.advice in (EFFECT_ADVICE, OUTSIDE_ADVICE)

    def __str__(self) -> str:
        text = f"its step {self.what}" if self.advice else self.what
        if self.file:
            near = os.path.abspath(self.file).startswith(os.getcwd() + os.sep)
            name = os.path.relpath(self.file) if near else self.file
            code = linecache.getline(self.file, self.line).strip()
            code = code if len(code) <= _QUOTED else code[:_QUOTED] + "..."
            text = f"{name}, line {self.line} (`{code}`), {self.what}"
        return f"{text}. {self.advice}" if self.advice else text


class Unsupported(Exception):
    """The code at hand cannot be translated. Its path may yet never run, or its value be unused."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class Unreachable(Exception):
    """No path goes on from the code that was just emitted."""


class NotCompilable(InputError):
    """Code is fine as plain Python, but uses something that cannot be compiled."""
