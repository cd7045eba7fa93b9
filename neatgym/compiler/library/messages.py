"""Printing, logging and warnings, which translated code leaves out."""

import logging
import pprint
import sys
import warnings

import gymnasium as gym

from neatgym.compiler.translator.kinds import Object
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import shim

_LEVELS = ("debug", "info", "warning", "error", "critical", "exception", "log")


@shim(print, split=False)
def _print(*values: Object, file: Object = None, **options: Object) -> None:
    if file is not None and file is not sys.stdout and file is not sys.stderr:
        unsupported("print to a file", "Leave it out while training, or write it in close")


@shim(
    *(getattr(owner, level) for owner in (logging, logging.Logger) for level in _LEVELS),
    *(warnings.warn, pprint.pprint, gym.logger.warn, gym.logger.error, gym.logger.deprecation),
    split=False,
)
def _drop(*values: Object, **options: Object) -> None:
    pass


shim(logging.Logger.isEnabledFor)(lambda logger, level: False)
