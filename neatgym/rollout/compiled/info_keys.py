"""Finds the keys of `info` that a behaviour function can read, so that only they are needed."""

import dis
import re
import types
from typing import TypeAlias

from neatgym.rollout.engine import Behaviour

InfoKeys: TypeAlias = tuple[str, ...] | None  # None if it may read all of `info`

# What follows the loading of `info` in info["key"], info.get("key") and info.get("key", 0).
_LOOKUP = re.compile(r"text (BINARY_SUBSCR|\[\])|get text (constant |text )?(PRECALL|CALL)\b")
_LONGEST_LOOKUP = 4  # instructions
_SEE_ALL_VARIABLES = {"locals", "vars", "eval", "exec"}


def _word(instruction: dis.Instruction) -> str:
    name = instruction.opname
    if name in ("LOAD_CONST", "LOAD_SMALL_INT"):
        return "text" if isinstance(instruction.argval, str) else "constant"
    if name in ("LOAD_METHOD", "LOAD_ATTR"):
        return "get" if instruction.argval == "get" else name
    return instruction.argrepr if name == "BINARY_OP" else name


def keys_read(behaviour: Behaviour) -> InfoKeys:
    """From its bytecode. Any use of `info` but a lookup of a literal key counts as reading all."""
    if not isinstance(behaviour, types.FunctionType) or behaviour.__code__.co_argcount < 2:
        return None
    code = behaviour.__code__
    info = code.co_varnames[1]
    if info in code.co_cellvars or not _SEE_ALL_VARIABLES.isdisjoint(code.co_names):
        return None
    instructions = list(dis.get_instructions(code))
    keys = []
    for index, instruction in enumerate(instructions):
        if "FAST" not in instruction.opname:
            continue
        names = instruction.argval  # since Python 3.13, one instruction may load two variables
        *first, last = names if isinstance(names, tuple) else (names,)
        if info in first:
            return None
        if last == info:
            following = instructions[index + 1 : index + 1 + _LONGEST_LOOKUP]
            words = [_word(later) for later in following]
            if not _LOOKUP.match(" ".join(words)):
                return None
            keys.append(following[words.index("text")].argval)
    return tuple(dict.fromkeys(keys))
