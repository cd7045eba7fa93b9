import collections
import copy

import numpy as np
from agreement import agree

LISTS = [([3, 1, 2, 1],), ([5, 4.5, 1, 9, 0, 1],), ([1],)]


def test_list_methods():
    def change(items):
        other = items + [7] * 2
        other.insert(1, 8)
        other.remove(1)
        other += items[::-1]
        other.extend(other)
        del other[0], other[2:4]
        other[1:3] = [0]
        popped = other.pop(), other.pop(0)
        items.reverse()
        return other, popped, items, other.count(1), other.index(7), 9 in other, other[-3::2]

    agree(change, *LISTS)


def test_sorting_is_stable_and_sequences_compare_in_order():
    def order(items):
        pairs = [(item % 2, index) for index, item in enumerate(items)]
        return (
            sorted(items),
            sorted(pairs, key=lambda pair: pair[0], reverse=True),
            min(pairs),
            max(items, key=lambda item: -item),
            min([], default=None),
            (items < [3, 2], items == [1], tuple(items) >= (3, 1), pairs[0] != (1, 0)),
        )

    agree(order, *LISTS)


def test_two_names_for_one_list_see_each_others_writes():
    def alias(items):
        rows = [items] * 2
        rows[0].append(4)
        fresh = [[0, 0] for _ in range(2)]
        fresh[0][1] = items[0]
        return rows, fresh, rows[0] is rows[1], items[:] is items

    agree(alias, *LISTS)


def test_a_constant_list_that_is_written_to_is_new_each_time():
    def tally(items):
        results = []
        for item in items:
            counts = [0, 10]
            counts[0] += item
            results.append(counts)
        return results

    agree(tally, *LISTS)


def test_records():
    def use(record, key):
        other = {"x": record["x"], "name": "b", **record}
        other["y"] = other.get("y", 0.5) * 2
        record[key] += 1
        return list(record.items()), other["y"], "hp" in other, other["name"], len(record)

    agree(use, ({"x": 1, "hp": 2.5}, "x"), ({"x": 3, "hp": 1.0}, "hp"), ({"x": 3, "hp": 1.0}, "z"))


def test_hash_tables_keep_their_order():
    def count(n):
        visits = {}
        for i in range(n):
            cell = (i * 7 % 5, i % 3)
            visits[cell] = visits.get(cell, 0) + 1
        visits.pop((0, 0), None)
        visits.setdefault((9, 9), -1)
        squares = {i: i * i for i in range(n)}
        moves = {0: (0, 1), 1: (1, 0), 2: "stay"}
        return (
            list(visits.items()),
            sum(squares.values()),
            moves[n % 3],
            max(visits, key=visits.get),
        )

    agree(count, (0,), (4,), (41,))


def test_the_dicts_of_collections():
    def group(items, seen):
        groups = collections.defaultdict(list)
        for item in items:
            groups[item % 2].append(item)
            seen[item] += 1
        return list(groups.items()), collections.Counter(items).most_common(2), list(seen.values())

    agree(group, *[(items, collections.defaultdict(int, {1: 5})) for (items,) in LISTS])


def test_sets_have_pythons_own_order():
    def churn(given, cells):
        own = set()
        for index, cell in enumerate(cells):
            own.add(cell)
            given.add(cell)
            if index % 3 == 0:
                given.discard(cells[index // 2])
        everything = {(x, y) for x in range(-2, 9) for y in range(9)}
        results = own, given, everything - own, own & given, given | own, own ^ given
        return [list(result) for result in results], given.pop(), own <= everything, own == given

    rng = np.random.default_rng(0)
    cells = [[tuple(cell) for cell in rng.integers(-2, 9, (n, 2)).tolist()] for n in (2, 9, 70)]
    agree(churn, *[({(1, 1), (4, 2)}, some) for some in cells])


def test_operators_in_place_change_the_set_itself():
    def change(items):
        first = second = set(items)
        first &= {1, 2, 9}
        first ^= {2, 7}
        return (
            list(second),
            {1: 0, 7: 0}.keys() == dict.fromkeys(first).keys(),
            items[0] in {3: 0}.keys(),  # noqa: SIM118
        )

    agree(change, *LISTS)


def test_deques():
    def slide(window, item):
        window.append(item)
        window.appendleft(-item)
        window.rotate(1)
        queue = collections.deque([item])
        queue.extend(window)
        return queue.popleft(), list(queue), window[-1], item in window, np.array(window)

    agree(slide, (collections.deque([1, 2, 3], 3), 4), (collections.deque(), 2))


def test_copies():
    def copies(grid):
        shallow, deep = copy.copy(grid), copy.deepcopy(grid)
        grid[0][0] = 9
        return shallow, deep

    agree(copies, ([[1, 2], [3]],))
