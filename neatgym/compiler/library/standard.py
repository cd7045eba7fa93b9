"""The functions of the standard library that are written in C, and its simple statistics."""

import bisect
import functools
import heapq
import itertools
import math
import operator
import statistics
from collections.abc import Callable, Iterator

from neatgym.compiler.library.values import Value
from neatgym.compiler.translator.registry import folded, shim


@shim(itertools.accumulate)
def accumulate(iterable: Value, func: Value = None) -> Iterator:
    sums: list = []
    for item in iterable:
        if sums:
            item = sums[-1] + item if func is None else func(sums[-1], item)
        sums.append(item)
        yield item


@shim(itertools.chain.from_iterable)
def chain_from(iterables: Value) -> Iterator:
    for iterable in iterables:
        yield from iterable


@shim(itertools.chain)
def chain(*iterables: Value) -> Iterator:
    return chain_from(iterables)


@shim(itertools.count)
def count(start: Value = 0, step: Value = 1) -> Iterator:
    while True:
        yield start
        start += step


@shim(itertools.repeat)
def repeat(object: Value, times: Value = None) -> Iterator:
    for _ in count() if times is None else range(times):
        yield object


@shim(itertools.islice)
def islice(iterable: Value, *bounds: Value) -> Iterator:
    start = (bounds[0] or 0) if len(bounds) > 1 else 0
    stop = bounds[1] if len(bounds) > 1 else bounds[0]
    step = bounds[2] if len(bounds) > 2 else 1
    if start < 0 or (stop is not None and stop < 0):
        raise ValueError
    if stop == 0:
        return
    for index, item in enumerate(iterable):
        if index >= start and (index - start) % step == 0:
            yield item
        if index + 1 == stop:
            return


@shim(itertools.pairwise)
def pairwise(iterable: Value) -> Iterator:
    items = list(iterable)
    for index in range(1, len(items)):
        yield items[index - 1], items[index]


@shim(itertools.product)
def product(*iterables: Value, repeat: int = 1) -> Iterator:
    return _product(tuple(list(iterable) for iterable in iterables) * repeat)


def _product(pools: tuple) -> Iterator:
    if len(pools) == 0:
        yield ()
    else:
        for first in pools[0]:
            for rest in _product(pools[1:]):
                yield (first, *rest)


@shim(itertools.combinations)
def combinations(iterable: Value, r: int) -> Iterator:
    return _combinations(list(iterable), r, 0)


def _combinations(items: list, r: int, start: int) -> Iterator:
    if r == 0:
        yield ()
    else:
        for index in range(start, len(items)):
            for rest in _combinations(items, r - 1, index + 1):
                yield (items[index], *rest)


@shim(itertools.permutations)
def permutations(iterable: Value, r: int) -> Iterator:
    items = list(iterable)
    for places in product(range(len(items)), repeat=r):
        if all(places.count(place) == 1 for place in places):
            yield tuple(items[place] for place in places)


@shim(functools.reduce)
def reduce(function: Callable, iterable: Value, *initial: Value) -> Value:
    items = list(iterable)
    result = initial[0] if len(initial) else items.pop(0)
    for item in items:
        result = function(result, item)
    return result


@folded
def _keys_of(getter: Value) -> tuple:
    return getter.__reduce__()[1]


@shim(operator.itemgetter.__call__)
def get_items(getter: Value, x: Value) -> Value:
    keys = _keys_of(getter)
    return x[keys[0]] if len(keys) == 1 else tuple(x[key] for key in keys)


@shim(operator.attrgetter.__call__)
def get_attribute(getter: Value, x: Value) -> Value:
    (name,) = _keys_of(getter)
    return getattr(x, name)


def _bisection(is_before: Callable) -> Callable:
    def find(a: Value, x: Value, lo: int = 0, hi: Value = None, *, key: Value = None) -> int:
        end = len(a) if hi is None else hi
        while lo < end:
            middle = (lo + end) // 2
            if is_before(a[middle] if key is None else key(a[middle]), x):
                lo = middle + 1
            else:
                end = middle
        return lo

    return find


shim(bisect.bisect_left)(_bisection(lambda item, x: item < x))
shim(bisect.bisect_right)(_bisection(lambda item, x: not x < item))


@shim(bisect.insort)
def insert_sorted(a: list, x: Value) -> None:
    a.insert(bisect.bisect_right(a, x), x)


def _rise(heap: list, top: int, place: int) -> None:
    """Move an item up as far as it belongs, but no further than `top`."""
    item = heap[place]
    while place > top and item < heap[(place - 1) // 2]:
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place] = item


def _sink(heap: list, top: int) -> None:
    """As Python does it, which decides the order of equal items: down to a leaf, then up."""
    item = heap[top]
    place = top
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[place] = heap[child]
        place = child
    heap[place] = item
    _rise(heap, top, place)


@shim(heapq.heappush)
def heap_push(heap: list, item: Value) -> None:
    heap.append(item)
    _rise(heap, 0, len(heap) - 1)


@shim(heapq.heappop)
def heap_pop(heap: list) -> Value:
    smallest = heap[0]
    last = heap.pop()
    if heap:
        heap[0] = last
        _sink(heap, 0)
    return smallest


@shim(heapq.heapify)
def heapify(heap: list) -> None:
    for top in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, top)


@shim(heapq.nsmallest)
def n_smallest(n: int, iterable: Value, key: Value = None) -> list:
    return sorted(iterable, key=key)[: max(n, 0)]


@shim(heapq.nlargest)
def n_largest(n: int, iterable: Value, key: Value = None) -> list:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]


# Python works these out in exact fractions, so the last digit may differ.
@shim(statistics.fmean, statistics.mean)
def mean(data: Value) -> float:
    items = list(data)
    return math.fsum(items) / len(items)


def _spread(data: Value, less: int) -> float:
    items = list(data)
    middle = mean(items)
    return math.fsum((x - middle) * (x - middle) for x in items) / (len(items) - less)


shim(statistics.variance)(lambda data: _spread(data, 1))
shim(statistics.pvariance)(lambda data: _spread(data, 0))
shim(statistics.stdev)(lambda data: math.sqrt(_spread(data, 1)))
shim(statistics.pstdev)(lambda data: math.sqrt(_spread(data, 0)))
