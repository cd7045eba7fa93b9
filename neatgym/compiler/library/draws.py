"""What NumPy's `Generator` and `RandomState` share. Each gives NumPy's own numbers."""

import math
from collections.abc import Callable

import numpy as np
from numba.np.random import distributions, generator_core

from neatgym.compiler.library.searching import insertion_point
from neatgym.compiler.library.values import (
    Array,
    Value,
    as_operand,
    as_shape,
    broadcast_shapes,
    count_items,
    flat,
    is_scalar,
    map_items,
    shape_of,
    with_shape,
)
from neatgym.compiler.translator.primitives import is_constant, unsupported
from neatgym.compiler.translator.registry import folded, outlined, shim

LARGEST_32 = 0xFFFFFFFF


# numba has NumPy's distributions in plain Python, written over these two.
@shim(generator_core.next_double)
def _next_double(source: "Draws") -> float:
    return source.next_double()


@shim(generator_core.next_uint64)
def _next_uint64(source: "Draws") -> np.uint64:
    return source.next_uint64()


def require(condition: Value) -> None:
    if not condition:
        raise ValueError


def draw(one: Callable, kind: type, size: Value, *parameters: Value) -> Value:
    """`one(*parameters)` as a `kind`, or an array of such draws if there is a size or an array."""
    operands = tuple(as_operand(parameter) for parameter in parameters)
    shape = broadcast_shapes((), *tuple(shape_of(operand) for operand in operands))
    if size is None and len(shape) == 0:
        return kind(one(*operands))
    return map_items(one, kind, shape if size is None else as_shape(size), *operands)


@folded
def _covariance_factor(cov: Value) -> Array:
    _, scales, axes = np.linalg.svd(np.array(cov, np.float64))
    return np.sqrt(scales)[:, None] * axes


def _cumulative(weights: Array) -> Array:
    sums = np.cumsum(weights)
    return sums / sums[-1]


def _probabilities(p: Value, count: int) -> Array:
    given = np.asarray(p)
    weights = given.astype(np.float64)
    tolerance = np.sqrt(np.finfo(given.dtype if given.dtype.kind == "f" else float).eps)
    require(len(weights) == count and abs(sum(weights) - 1) <= tolerance)
    require(all(weight >= 0 for weight in weights))
    return weights


class Draws:
    """The methods that NumPy's two kinds of generator have in common."""

    def next_double(self) -> float:
        raise NotImplementedError

    def next_uint32(self) -> int:
        raise NotImplementedError

    def next_uint64(self) -> np.uint64:
        raise NotImplementedError

    def next_normal(self) -> float:
        raise NotImplementedError

    def next_exponential(self) -> float:
        raise NotImplementedError

    def next_gamma(self, shape: float) -> float:
        raise NotImplementedError

    def up_to(self, most: int) -> int:
        """An integer from 0 to `most`, as `integers` or `randint` draws it."""
        raise NotImplementedError

    def distinct_below(self, limit: int, count: int) -> Array:
        """The indices that `choice` takes without replacement or weights."""
        raise NotImplementedError

    @outlined
    def masked_up_to(self, most: int) -> int:
        """An integer from 0 to `most`, by drawing as many bits until it is small enough."""
        if most == 0:
            return 0
        mask = most
        for shift in (1, 2, 4, 8, 16, 32):
            mask |= mask >> shift
        while True:
            if most <= LARGEST_32:
                value = self.next_uint32() & mask
            else:
                value = int(self.next_uint64() & np.uint64(mask))
            if value <= most:
                return value

    def whole_numbers(self, low: Value, high: Value, size: Value, dtype: Value, end: int) -> Value:
        """From `low` to `high - 1 + end`."""
        if high is None:
            return self.whole_numbers(0, low, size, dtype, end)
        if np.dtype(dtype).itemsize < 4:
            unsupported("drawing integers of 8 or 16 bits", advice="Draw them and use .astype().")
        limits = np.iinfo(dtype)

        def one(least: Value, limit: Value) -> int:
            most = int(limit) - 1 + end
            require(limits.min <= int(least) <= most <= min(limits.max, 2**63 - 1))
            return int(least) + self.up_to(most - int(least))

        return draw(one, int if dtype is int else np.dtype(dtype).type, size, low, high)

    def uniform(self, low: Value = 0.0, high: Value = 1.0, size: Value = None) -> Value:
        def one(least: Value, most: Value) -> float:
            return float(least) + self.width(float(least), float(most)) * self.next_double()

        return draw(one, float, size, low, high)

    def width(self, low: float, high: float) -> float:
        require(abs(high - low) < np.inf)
        return high - low

    def normal(self, loc: Value = 0.0, scale: Value = 1.0, size: Value = None) -> Value:
        def one(mean: Value, deviation: Value) -> float:
            require(deviation >= 0)
            return float(mean) + float(deviation) * self.next_normal()

        return draw(one, float, size, loc, scale)

    def standard_normal(self, size: Value = None) -> Value:
        return draw(self.next_normal, float, size)

    def lognormal(self, mean: Value = 0.0, sigma: Value = 1.0, size: Value = None) -> Value:
        return draw(lambda m, s: math.exp(self.normal(m, s)), float, size, mean, sigma)

    def multivariate_normal(self, mean: Value, cov: Value, size: Value = None) -> Array:
        if not is_constant(cov):
            unsupported(
                "multivariate_normal with a covariance that is worked out in step()",
                advice="Work it out once, in __init__.",
            )
        factor = _covariance_factor(cov)
        shape = () if size is None else as_shape(size)
        return self.standard_normal((*shape, len(factor))) @ factor + np.asarray(mean)

    def exponential(self, scale: Value = 1.0, size: Value = None) -> Value:
        def one(mean: Value) -> float:
            require(mean >= 0)
            return float(mean) * self.next_exponential()

        return draw(one, float, size, scale)

    def standard_exponential(self, size: Value = None) -> Value:
        return draw(self.next_exponential, float, size)

    def chisquare(self, df: Value, size: Value = None) -> Value:
        return self.gamma(as_operand(df) / 2, 2.0, size)

    def gamma(self, shape: Value, scale: Value = 1.0, size: Value = None) -> Value:
        def one(k: Value, theta: Value) -> float:
            require(k >= 0 and theta >= 0)
            return float(theta) * self.next_gamma(float(k))

        return draw(one, float, size, shape, scale)

    def weibull(self, a: Value, size: Value = None) -> Value:
        def one(shape: Value) -> float:
            require(shape > 0)
            return math.pow(self.next_exponential(), 1 / float(shape))

        return draw(one, float, size, a)

    def laplace(self, loc: Value = 0.0, scale: Value = 1.0, size: Value = None) -> Value:
        def one(middle: Value, width: Value) -> float:
            require(width >= 0)
            u = self.next_double()
            if u >= 0.5:
                return float(middle) - float(width) * math.log(2.0 - u - u)
            return float(middle) + float(width) * math.log(u + u)

        return draw(one, float, size, loc, scale)

    def triangular(self, left: Value, mode: Value, right: Value, size: Value = None) -> Value:
        def one(low: Value, peak: Value, high: Value) -> float:
            require(low <= peak <= high and low < high)
            return distributions.random_triangular(self, float(low), float(peak), float(high))

        return draw(one, float, size, left, mode, right)

    def poisson(self, lam: Value = 1.0, size: Value = None) -> Value:
        def one(rate: Value) -> int:
            require(rate >= 0)
            return distributions.random_poisson(self, float(rate))

        return draw(one, int, size, lam)

    def binomial(self, n: Value, p: Value, size: Value = None) -> Value:
        def one(trials: Value, chance: Value) -> int:
            require(trials >= 0 and 0 <= chance <= 1)
            return int(self.next_binomial(int(trials), float(chance)))

        return draw(one, int, size, n, p)

    @outlined
    def next_binomial(self, trials: int, chance: float) -> int:
        return distributions.random_binomial(self, trials, chance)

    def negative_binomial(self, n: Value, p: Value, size: Value = None) -> Value:
        def one(successes: Value, chance: Value) -> int:
            require(successes > 0 and 0 < chance <= 1)
            return self.poisson(self.gamma(successes, (1 - float(chance)) / float(chance)))

        return draw(one, int, size, n, p)

    def multinomial(self, n: int, pvals: Value) -> Array:
        chances = np.asarray(pvals, np.float64)
        require(all(0 <= chance <= 1 for chance in chances) and sum(chances[:-1]) <= 1 + 1e-12)
        counts = np.zeros(len(chances), np.int64)
        left = int(n)
        remaining = 1.0
        for index in range(len(chances) - 1):
            counts[index] = distributions.random_binomial(self, left, chances[index] / remaining)
            left -= int(counts[index])
            remaining -= float(chances[index])
            if left <= 0:
                break
        counts[-1] = max(left, 0)
        return counts

    def dirichlet(self, alpha: Value) -> Array:
        shapes = np.asarray(alpha, np.float64)
        require(shapes.min() > 0 and shapes.max() >= 0.1)  # below that, NumPy has another method
        parts = self.gamma(shapes)
        return parts * (1 / sum(parts))

    def shuffle(self, x: Value) -> None:
        for index in range(len(x) - 1, 0, -1):
            other = self.masked_up_to(index)
            kept = x[other].copy() if isinstance(x, np.ndarray) and x.ndim > 1 else x[other]
            x[other] = x[index]
            x[index] = kept

    def permutation(self, x: Value) -> Array:
        items = np.arange(x) if is_scalar(x) else np.array(x)
        self.shuffle(items)
        return items

    def choice(self, a: Value, size: Value = None, replace: bool = True, p: Value = None) -> Value:
        count = int(a) if is_scalar(a) else len(a)
        require(count > 0)
        index = self._chosen(count, size, replace, p)
        if is_scalar(a):
            return index
        if size is not None or isinstance(a, np.ndarray):
            return (
                np.asarray(a)[index].copy() if size is None and a.ndim > 1 else np.asarray(a)[index]
            )
        item = a[index]
        is_numeric = is_scalar(item) or isinstance(item, (list, tuple, np.ndarray))
        return np.array(a)[index] if is_numeric and not isinstance(item, str) else item

    def _chosen(self, count: int, size: Value, replace: bool, p: Value) -> Value:
        if replace and p is None:
            return draw(lambda: self.up_to(count - 1), int, size)
        if replace:
            sums = _cumulative(_probabilities(p, count))
            return draw(lambda: insertion_point(sums, self.next_double(), True), int, size)
        shape = () if size is None else as_shape(size)
        wanted = count_items(shape)
        require(wanted <= count)
        if p is None:
            indices = self.distinct_below(count, wanted)
        else:
            indices = self._distinct_by_weight(_probabilities(p, count), wanted)
        return int(indices[0]) if size is None else with_shape(flat(indices), shape)

    def _distinct_by_weight(self, weights: Array, wanted: int) -> Array:
        require(np.count_nonzero(weights) >= wanted)
        found = np.empty(wanted, np.int64)
        count = 0
        while count < wanted:
            sums = _cumulative(weights)
            for _ in range(wanted - count):
                index = insertion_point(sums, self.next_double(), True)
                if weights[index]:
                    weights[index] = 0
                    found[count] = index
                    count += 1
        return found
