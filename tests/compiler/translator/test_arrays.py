import numpy as np
from agreement import agree

GRID = np.arange(12.0).reshape(3, 4)
VECTOR = np.array([0.5, -1.5, 2.25], np.float32)


def test_an_array_takes_its_dtype_from_the_classes_that_its_items_have():
    def make(a, b):
        items = [a, b]
        return (
            np.array([a, b]),
            np.array(items),
            np.array([[a, 1], (b, 2)], dtype=np.float32),
            np.asarray([np.array(items), np.array(items)]),
            np.array(a),
        )

    agree(make, (1, 2), (1, 2.5), (np.float32(1), np.float32(2)), (True, False), (np.float32(1), 2))


def test_views_share_memory():
    def write(grid, i):
        row, column = grid[i], grid[:, -1]
        row[1:] = row[:-1]
        column *= 2
        grid[::2, i] = [7, 8]
        grid[i, 0] += 0.5
        return (
            grid,
            row,
            grid[i:, ::-2],
            grid[..., None, 1],
            grid.shape,
            len(row),
            [r[0] for r in grid],
        )

    agree(write, (GRID, 0), (GRID, -1), (GRID, 3), (np.asfortranarray(GRID), 1))


def test_two_attributes_may_be_views_of_one_array():
    class Board:
        def __deepcopy__(self, memo):
            board = Board()
            board.cells = GRID.copy()
            board.row = board.cells[1, ::2]
            return board

    def write(board):
        board.row[1] = -1
        return board.cells

    agree(write, (Board(),))


def test_operators_broadcast_and_promote():
    def compute(vector, grid, x):
        return (
            vector * x + 1,
            x / vector,
            vector[:, None] - grid,
            (vector > 0) & (vector < 1),
            vector + [1, 2, 3],
            (-vector) ** 2,
            abs(vector) ** 0.3,
            grid.astype(int) // 5 % 2,
        )

    agree(compute, *[(VECTOR, GRID, x) for x in (2, 0.1, np.float64(0.1), np.int64(3))])


def test_an_operator_in_place_keeps_the_dtype_or_raises():
    def add(array, amount):
        array += amount
        return array

    agree(
        add, (VECTOR, np.ones(3) / 3), (np.arange(3), 2), (np.arange(3), 0.5), (VECTOR, np.ones(2))
    )


def test_ufuncs_equal_numpys_to_the_last_bit():
    def compute(x):
        one = x[0]
        return (
            (np.sin(x), np.exp(x), np.tanh(x), np.arctan2(x, 0.5), np.log(np.abs(x)), np.sign(x)),
            (np.cos(one), np.sqrt(abs(one)), np.maximum(x, 0), np.floor(x), np.hypot(one, 2)),
        )

    values = np.random.default_rng(0).normal(size=300) * 4
    agree(compute, (values,), (values.astype(np.float32),))


def test_a_grid_of_characters():
    def move(grid, x):
        found = grid[0, x]
        grid[grid == "P"] = "."
        grid[0, x] = "P"
        return found == "#", found in "G!", (grid != ".").sum(), grid[1].copy()[x] == "P"

    grid = np.array([list("#G."), list(".P.")])
    agree(move, (grid, 0), (grid, 1))


def test_a_ufunc_writes_only_where_it_is_told():
    agree(lambda a: np.divide(1, a, out=np.zeros(4), where=a != 0), (GRID[0],))
