"""Builtins and library functions, written in plain Python for the translator to inline.

`neatgym.compiler.translator.registry` says how each is registered.
"""

import importlib
import sys

# The modules here, by the module that a program must have imported for them to matter.
_MODULES = {
    "builtins": "builtin copying deques dicts hashing iterators lists messages picked sets",
    "math": "maths standard python_random",
    "numpy": "creation shapes reductions searching elementwise indexing linear_algebra",
    "numpy.lib": "joining moments",
    "numpy.random": "generator random_state",
    "datetime": "times",
    "gymnasium": "spaces wrappers",
    "pygame": "rect vector surfaces",
    "pandas": "tables varying_tables",
    "scipy.integrate": "integration",
    "scipy.interpolate": "interpolation",
    "scipy.spatial": "distances",
    "scipy.special": "special",
    "scipy.stats": "normal",
}


def load() -> None:
    for needed, names in _MODULES.items():
        for name in names.split() if needed in sys.modules else ():
            importlib.import_module(f"{__name__}.{name}")
