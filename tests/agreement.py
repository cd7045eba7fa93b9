"""Runs code in plain Python and translated, and insists on the same results."""

import contextlib
import copy
import ctypes

import numpy as np

from neatgym import Population
from neatgym.compiler.translator import kinds
from neatgym.compiler.translator.layout import layout_of
from neatgym.compiler.translator.program import Program
from neatgym.config import EnvSettings
from neatgym.environment.environment import Environment
from neatgym.environment.preprocessor import Preprocessor
from neatgym.native.heap import Heap
from neatgym.rollout.compiled.translated_engine import TranslatedEngine
from neatgym.rollout.engine import Agents, RolloutOptions
from neatgym.rollout.gymnasium.engine import GymnasiumEngine

HEAP = Heap()


class Call:
    def prepare(self, arguments):
        self.arguments = copy.deepcopy(arguments)
        self.result = None
        return self


def _run(call, numbers, function):
    call.result = (function(*call.arguments),)
    _touch(call, call.result)


def _touch(call, value):
    """Only what the code reads is stored, and only what has an effect needs to compile."""
    if isinstance(value, (list, tuple)):
        call.touched = True
        for item in value:
            _touch(call, item)


class Translated:
    """A function, compiled for arguments like those of the cases."""

    def __init__(self, function, *cases):
        call = Call()
        self.program = Program(
            _run, [function], 1, lambda n: call.prepare(cases[n % len(cases)]), watched=len(cases)
        )

    def __call__(self, *arguments):
        """The result, or the `Stop` at which it gave up."""
        image = self.program.pack(Call().prepare(arguments))
        root = HEAP.load(image.words)
        if stop := self.program.run(HEAP, root, np.zeros(1)):
            return stop
        call = self._slot(self.program.kinds.root, root, "subject")
        return self._slot(*call, "result")[0]

    def _words(self, kind, address, offsets):
        codes = {kinds.DOUBLE: ctypes.c_double, kinds.SINGLE: ctypes.c_float}
        return [
            codes.get(word, ctypes.c_int64).from_address(address + 8 * offset).value
            for word, offset in zip(kind.words, offsets)
        ]

    def _slot(self, node, address, key):
        kind = node.root.slots[key]
        return self._value(kind, self._words(kind, address, layout_of(node).offsets[key]))

    def _value(self, kind, words):
        if isinstance(kind, kinds.Const):
            return kind.value
        if isinstance(kind, kinds.Opaque):
            raise AssertionError(f"It did not compile: {kind.stop}")
        if isinstance(kind, kinds.Number):
            raw = words[0] & 1 if kind.dtype == bool and type(words[0]) is int else words[0]
            return kind.cls(np.array(raw).astype(kind.dtype))
        if isinstance(kind, kinds.Tuple):
            rest = iter(words)
            items = [self._value(item, [next(rest) for _ in item.words]) for item in kind.items]
            return (
                tuple.__new__(kind.cls, items) if issubclass(kind.cls, tuple) else kind.cls(*items)
            )
        if isinstance(kind, kinds.Union):
            start = 2 if kind.numbers else 1
            for member in kind.members:
                size = 0 if member in kind.numbers else len(member.words)
                if self.program.kinds.tag(member) == words[0]:
                    return self._value(
                        member,
                        words[1:2] if member in kind.numbers else words[start : start + size],
                    )
                start += size
        if isinstance(kind, kinds.Array):
            block, offset, *rest = words
            shape = [rest.pop(0) if size is None else size for size in kind.shape]
            size = kind.dtype.itemsize
            first = np.frombuffer(
                (ctypes.c_char * size).from_address(block + offset * size), kind.dtype
            )
            strides = (
                np.empty(shape, kind.dtype).strides if kind.contiguous else [n * size for n in rest]
            )
            return np.lib.stride_tricks.as_strided(first, shape, strides).copy()
        if kind.cls in (list, tuple):
            data, length = (ctypes.c_int64 * 2).from_address(words[0])
            step = 8 * layout_of(kind).stride
            return kind.cls(self._slot(kind, data + n * step, kinds.ITEM) for n in range(length))
        assert kind.cls is Call, "Return numbers, strings, arrays, and lists and tuples of them."
        return kind, words[0]


def assert_same(found, expected, close=False, where="result"):
    """Classes and dtypes must be equal, and so must the bits unless `close`."""
    assert type(found) is type(expected), f"{where}: {found!r} is not {expected!r}"
    if isinstance(expected, list | tuple):
        assert len(found) == len(expected), f"{where}: {found!r} is not {expected!r}"
        for index, pair in enumerate(zip(found, expected)):
            assert_same(*pair, close, f"{where}[{index}]")
    elif isinstance(expected, np.ndarray | np.number | float):
        found, expected = np.asarray(found), np.asarray(expected)
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape), where
        tolerance = 100 * np.finfo(found.dtype).eps if close and found.dtype.kind == "f" else 0
        np.testing.assert_allclose(found, expected, tolerance, tolerance, err_msg=where)
    else:
        assert found == expected, f"{where}: {found!r} is not {expected!r}"


def agree(function, *cases, close=False):
    """Each case is a tuple of arguments. Where Python raises, the translation has to stop."""
    cases = cases or [()]
    translated = Translated(function, *cases)
    for arguments in cases:
        found = translated(*arguments)
        try:
            with np.errstate(all="ignore"):
                expected = function(*copy.deepcopy(arguments))
        except Exception as error:
            assert isinstance(found, kinds.Stop), f"Python raises {error!r} for {arguments!r}"
            continue
        assert not isinstance(found, kinds.Stop), f"{found} for {arguments!r}"
        assert_same(found, expected, close, f"{function.__name__}{arguments!r}")


@contextlib.contextmanager
def both_engines(env, **env_kwargs):
    """The translated engine and the Gymnasium engine, both in this process."""
    environment = Environment.open(env, env_kwargs)
    real = GymnasiumEngine(environment, EnvSettings(), 1, None, isolate=False)
    with (
        contextlib.closing(real),
        contextlib.closing(TranslatedEngine(environment, real, 1)) as fast,
    ):
        yield environment, fast, real


def random_agents(environment, count=6):
    preprocessor = Preprocessor(environment.observation_space, environment.action_space)
    settings = {"population": {"size": count}, "search": {"strategy": "classic"}}
    return Agents(
        preprocessor, Population(preprocessor.n_inputs, preprocessor.n_outputs, settings).ask()
    )


def agree_env(env, close=False, handed_back=False, steps=200, **env_kwargs):
    """It compiles, passes the trial, and gives random networks the returns that Python does."""
    with both_engines(env, **env_kwargs) as (environment, fast, real):
        arguments = (
            random_agents(environment),
            np.arange(3),
            RolloutOptions(min(steps, environment.limit.steps)),
        )
        found, expected = fast.rollout(*arguments), real.rollout(*arguments)
        if close:
            np.testing.assert_allclose(found[:2], expected[:2], 1e-4, 1e-4)
        else:
            assert_same(tuple(found), tuple(expected))
        assert (fast.live_steps < found.steps) == handed_back, fast.note
        return fast
