import contextlib
import datetime
import functools
import itertools

import numpy as np
from agreement import Translated, agree

SMALL = [(0,), (1,), (5,), (12,)]


def test_loops_with_break_continue_and_else():
    def loops(n):
        found = []
        for i in range(n):
            if i % 2:
                continue
            if i > 8:
                break
            found.append(i)
        else:
            found.append(-1)
        while n > 3:
            n -= 4
            if n == 1:
                break
        else:
            n = None
        return found, n, list(range(10, len(found), -3))

    agree(loops, *SMALL)


def test_a_variable_may_change_its_type_or_be_set_on_some_paths_only():
    def changes(n):
        value = n
        if n > 1:
            value = (n, n)
            extra = "many"
        if n > 5:
            value = [float(part) for part in value]
        for last in range(n):
            if last:
                value = value if previous < 99 else None  # noqa: F821
            previous = last  # noqa: F841
        return value, extra if n else "", last if n else 0

    agree(changes, *SMALL)


def test_boolean_operators_give_their_operands():
    agree(
        lambda a, b: (a or b, a and b, not a, 0 < (a or 0) < 3, a is None, b if a else -1),
        *[(a, b) for a in (None, 0, 2, 3.5) for b in ("", "x")],
    )


def test_unpacking():
    def unpack(items, pair):
        first, *middle, last = items
        (a, b), c = pair, 3
        a, b = b, a
        x, y = map(float, pair)
        return first, middle, last, a, b, c, x + y, [*pair, 0, *items], max(*pair)

    agree(unpack, ([1, 2], (1, 2.5)), ([1, 2, 3, 4], (4, 2)), ([1], (0, 0)))


def test_comprehensions_and_generators():
    def evens(limit):
        for i in range(limit):
            if i % 2 == 0:
                yield i
        yield from (100, 200)

    def build(n):
        grid = [[x * y for x in range(n)] for y in range(3)]
        return (
            [cell for row in grid for cell in row if cell % 2],
            sum(evens(n)),
            next((i for i in evens(n) if i > 3), None),
            any(row and row[-1] > 6 for row in grid),
            list(zip(evens(n), "abc", range(9))),
            list(enumerate(reversed(grid[1]), 1)),
            tuple(filter(lambda v: v > 1, grid[2])),
            [square for i in range(n) if (square := i * i) > 4],
        )

    agree(build, *SMALL)


def scaled(value, factor=2, *more, offset=0, **named):
    return value * factor + offset + sum(more) + named.get("bonus", 0)


def twice(function):
    @functools.wraps(function)
    def wrapper(*arguments, **named):
        return 2 * function(*arguments, **named)

    return wrapper


def test_arguments_of_every_form():
    doubled, tripled = twice(scaled), functools.partial(scaled, factor=3)
    agree(
        lambda n: (scaled(n), scaled(n, 3, 1, n, offset=n), doubled(n, **{"bonus": n}), tripled(n)),
        *SMALL,
    )


def test_closures_read_and_write_the_variables_around_them():
    def counting(n):
        total = 0

        def add(amount=1):
            nonlocal total
            total += amount * scale

        scale = 0.5
        for i in range(n):
            add(i)
        add()
        return total, sorted(range(n), key=lambda i: (i % 3, -i))

    agree(counting, *SMALL)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def paths(n, so_far):
    return [so_far] if n <= 0 else paths(n - 1, [*so_far, 1]) + paths(n - 2, [*so_far, 2])


def test_recursion():
    def flood(n):
        seen = [False] * 13

        def visit(i):
            if i > n or seen[i]:
                return 0
            seen[i] = True
            return 1 + visit(i + 2) + visit(i + 3)

        return visit(0), fibonacci(n), paths(n % 7, [])

    agree(flood, *SMALL)


def test_exceptions_are_caught_without_python():
    def checked(n):
        if n > 10:
            raise ValueError(f"{n} is too large")
        return 10 // n

    def careful(n):
        try:
            result = [1, 2, 3][checked(n)]
        except (ZeroDivisionError, IndexError):
            result = -1
        except Exception as error:
            print(error)
            result = -2
        else:
            result += 100
        finally:
            n += 1
        with contextlib.suppress(KeyError), np.errstate(all="ignore"):
            result += {1: 5}[n]
        return result, n

    agree(careful, *SMALL)


def test_match():
    def classify(value):
        match value:
            case 0 | 1:
                return "small"
            case None:
                return "nothing"
            case (x, 0):
                return x
            case int() if value > 5:
                return "large"
            case other:
                return other

    agree(classify, (1,), (None,), ((4, 0),), ((4, 1),), (9,), (3,), ("text",))


def test_strings_are_states_keys_and_maps():
    rows = ["#.#", ".G."]

    def look(x, y, mode):
        cell = rows[y][x]
        label = f"{mode}_{cell}" if cell in "#G" else mode.upper()
        return (
            cell == "#",
            label,
            label.startswith("run"),
            len(label),
            ord(cell),
            mode in ("a", "run"),
        )

    agree(look, (0, 0, "run"), (1, 1, "walk"), (-1, 1, "run"), (3, 0, "run"))


def test_an_endless_recursion_stops():
    def fall(n):
        return n and fall(n + 1) + 1

    translated = Translated(fall, (0,))
    assert translated(0) == 0
    assert "RecursionError" in translated(1).what


def test_a_star_may_spread_a_list_whose_length_varies():
    def spread(rows):
        return [list(row) for row in zip(*rows[::-1])], min(9, *rows[0]), scaled(*rows[-1])

    agree(spread, ([[1, 2], [3, 4], [5, 6]],), ([[1, 2, 3]],))


def test_functions_can_be_kept_in_a_table():
    def dispatch(n):
        moves = {0: lambda value: value + n, 1: lambda value, by=2: value * by, 2: abs}
        chosen = (lambda: n) if n else (lambda: 0.5)
        return moves[n % 3](-3), chosen(), functools.partial(scaled, n, offset=1)(3)

    agree(dispatch, *SMALL)


def test_an_iterator_over_a_list_keeps_its_place():
    def take(waiting, items):
        own = iter(items)
        return next(waiting, None), next(own), next(own, -1), list(own), list(waiting)

    started = iter([1, 2, 3])
    next(started)
    agree(take, (started, [4, 5, 6]), (iter([]), [7]))


def test_an_iterator_over_a_value_of_several_types():
    agree(lambda at: tuple(map(abs, at)), ((1, -2),), ([-3, 4],), (np.array([-1.5, 2]),))


def test_a_cycle_goes_on_where_it_was():
    cycles = [itertools.cycle([1, 2, 3]) for _ in range(4)]
    for cycle, taken in zip(cycles, (0, 2, 3, 4)):
        list(itertools.islice(cycle, taken))
    agree(lambda cycle: [next(cycle) for _ in range(7)], *zip(cycles))


def test_a_string_made_from_a_small_number_can_be_a_key():
    prices = {f"item_{index}": index / 2 for index in range(13)}
    agree(lambda n: prices[f"item_{n}"] + sum(prices["item_" + str(i)] for i in range(9)), *SMALL)


def test_an_item_of_a_long_table_of_dates():
    dates = [datetime.datetime(2020, 1, 1) + datetime.timedelta(hours=5 * n) for n in range(400)]
    agree(lambda n: (dates[30 * n].hour, dates[n].weekday(), dates[-n] < dates[9]), *SMALL)


def test_a_comprehension_may_name_its_variables_as_it_likes():
    def shares(items):
        return [count / 2 for count in items], [index for index in items if index]

    agree(shares, ([1, 0, 3],), ([4],))
