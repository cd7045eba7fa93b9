"""An item of a long constant table of strings, dates or the like, which is known by its index.

Whatever is asked of it is asked of every item while translating, and looked up at run time.
"""

import operator
from collections.abc import Callable

from neatgym.compiler.translator import purity
from neatgym.compiler.translator.kinds import Object
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import folded, shim
from neatgym.compiler.translator.sequences import pick


@folded
def _for_each(function: Callable, table: Object, *arguments: Object) -> list:
    return [function(item, *arguments) for item in table]


@folded
def _are_pure(methods: Object) -> bool:
    return all(map(purity.is_pure, methods))


def _looked_up(function: Callable) -> Callable:
    return lambda self, *arguments: _for_each(function, self._table, *arguments)[self._index]


class Picked:
    def __init__(self, table: Object, index: int) -> None:
        self._table = table
        self._index = index

    def __call__(self, *arguments: Object) -> Object:
        if not _are_pure(self._table):
            unsupported("a method of one of very many objects")
        return _for_each(operator.call, self._table, *arguments)[self._index]

    __getattr__ = _looked_up(getattr)
    __getitem__ = _looked_up(operator.getitem)
    __contains__ = _looked_up(operator.contains)
    __len__ = _looked_up(len)
    __bool__ = _looked_up(bool)
    __int__ = _looked_up(int)
    __float__ = _looked_up(float)
    __eq__ = _looked_up(operator.eq)
    __lt__ = _looked_up(operator.lt)
    __le__ = _looked_up(operator.le)
    __gt__ = _looked_up(operator.gt)
    __ge__ = _looked_up(operator.ge)
    __add__ = _looked_up(operator.add)
    __sub__ = _looked_up(operator.sub)


shim(pick)(lambda table, index: Picked(table, index))
