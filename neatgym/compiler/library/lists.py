"""The methods of lists and tuples, but for the few that are primitives."""

from neatgym.compiler.translator.kinds import Object
from neatgym.compiler.translator.primitives import equal
from neatgym.compiler.translator.registry import shim
from neatgym.compiler.translator.sequences import assign_slice, blank_list, splice


@shim(list.extend)
def _extend(items: list, iterable: Object) -> None:
    if isinstance(iterable, list):  # it may be the same list
        for index in range(len(iterable)):
            items.append(iterable[index])
    else:
        for item in iterable:
            items.append(item)


@shim(list.__iadd__)
def _extended(items: list, iterable: Object) -> list:
    items.extend(iterable)
    return items


@shim(list.__add__)
def _joined(first: list, second: Object) -> Object:
    if not isinstance(second, list):
        return NotImplemented
    count = len(first)
    both = blank_list(count + len(second))
    for index in range(count):
        both[index] = first[index]
    for index in range(len(second)):
        both[count + index] = second[index]
    return both


@shim(list.__mul__, list.__rmul__, tuple.__mul__, tuple.__rmul__)
def _repeated(items: Object, times: Object) -> Object:
    if hasattr(times, "__len__"):
        return NotImplemented
    count = len(items)
    result = blank_list(count * len(range(times)))
    for index in range(len(result)):
        result[index] = items[index % count]
    return result if isinstance(items, list) else tuple(result)


@shim(list.__imul__)
def _repeat(items: list, times: int) -> list:
    items[:] = items * times
    return items


@shim(list.insert, split=False)
def _insert(items: list, index: int, item: Object) -> None:
    at = slice(index, None).indices(len(items))[0]
    splice(items, at, 0, 1)
    items[at] = item


@shim(list.pop)
def _pop(items: list, index: int = -1) -> Object:
    item = items[index]
    splice(items, index + len(items) if index < 0 else index, 1, 0)
    return item


@shim(list.__delitem__)
def _delete(items: list, key: Object) -> None:
    if not isinstance(key, slice):
        items.pop(key)
    elif key.step is None:
        items[key] = ()
    else:
        for index in sorted(range(*key.indices(len(items))), reverse=True):
            items.pop(index)


@shim(assign_slice)
def _assign_slice(items: list, key: slice, iterable: Object) -> None:
    values = list(iterable)
    start, stop, step = key.indices(len(items))
    if step == 1:
        splice(items, start, stop - start, len(values))
    elif len(range(start, stop, step)) != len(values):
        raise ValueError
    for index in range(len(values)):
        items[start + index * step] = values[index]


@shim(list.clear)
def _clear(items: list) -> None:
    splice(items, 0, len(items), 0)


@shim(list.copy)
def _copy(items: list) -> list:
    return items[:]


@shim(list.__contains__, tuple.__contains__, split=False)
def _contains(items: Object, wanted: Object) -> bool:
    for item in items:  # noqa: SIM110
        if equal(item, wanted):
            return True
    return False


@shim(list.index, tuple.index, split=False)
def _index(items: Object, wanted: Object, start: int = 0, stop: int | None = None) -> int:
    for index in range(*slice(start, stop).indices(len(items))):
        if equal(items[index], wanted):
            return index
    raise ValueError


@shim(list.count, tuple.count, split=False)
def _count(items: Object, wanted: Object) -> int:
    count = 0
    for item in items:
        count += equal(item, wanted)
    return count


@shim(list.remove, split=False)
def _remove(items: list, wanted: Object) -> None:
    splice(items, items.index(wanted), 1, 0)


@shim(list.reverse)
def _reverse(items: list) -> None:
    for index in range(len(items) // 2):
        items[index], items[~index] = items[~index], items[index]


@shim(list.sort)
def _sort(items: list, *, key: Object = None, reverse: bool = False) -> None:
    """A stable merge sort of the positions."""
    count = len(items)
    ranks = items if key is None else [key(item) for item in items]
    order = list(range(count))
    merged = order[:]
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            left, middle, end = start, min(start + width, count), min(start + 2 * width, count)
            right = middle
            for place in range(start, end):
                takes_right = right < end
                if takes_right and left < middle:
                    first, second = ranks[order[left]], ranks[order[right]]
                    takes_right = bool(first < second if reverse else second < first)
                merged[place] = order[right if takes_right else left]
                right += takes_right
                left += not takes_right
        order, merged = merged, order
        width *= 2
    unsorted = items[:]
    for index in range(count):
        items[index] = unsorted[order[index]]


def _is_comparable(first: Object, second: Object) -> bool:
    return isinstance(second, list if isinstance(first, list) else tuple)


@shim(list.__eq__, tuple.__eq__)
def _equal(first: Object, second: Object) -> Object:
    if not _is_comparable(first, second):
        return NotImplemented
    if len(first) != len(second):
        return False
    for index in range(len(first)):  # noqa: SIM110
        if not equal(first[index], second[index]):
            return False
    return True


@shim(list.__ne__, tuple.__ne__)
def _differ(first: Object, second: Object) -> Object:
    return not _equal(first, second) if _is_comparable(first, second) else NotImplemented


def _precedes(first: Object, second: Object, or_equal: bool) -> Object:
    if not _is_comparable(first, second):
        return NotImplemented
    index = 0
    for item in first:
        if index == len(second):
            return False
        if not equal(item, second[index]):
            return item <= second[index] if or_equal else item < second[index]
        index += 1
    return or_equal or index < len(second)


shim(list.__lt__, tuple.__lt__)(lambda first, second: _precedes(first, second, False))
shim(list.__le__, tuple.__le__)(lambda first, second: _precedes(first, second, True))
shim(list.__gt__, tuple.__gt__)(lambda first, second: _precedes(second, first, False))
shim(list.__ge__, tuple.__ge__)(lambda first, second: _precedes(second, first, True))
