"""The source of the functions that a Python export calls.

They round to float32 where `predict` does, so that ties, saturation and overflow agree with it.
"""

import re

from neatgym.export.components import GAUSSIAN_MIN_EXPONENT, SIGMOID_MAX_EXPONENT
from neatgym.network.activations import LEAK

# Each function comes after those that it calls.
_SOURCE = f'''
def float32(x):
    """Round to single precision, in which the network was trained."""
    if not abs(x) < 3.4028235677973366e38:
        return x * math.inf
    split = x * 536870913.0  # 2**29 + 1, which drops 29 of the 53 bits
    return split - (split - x)

def add(total, *terms):
    for term in terms:
        total = float32(total + term)
    return total

def scaled(x, shift, scale):
    return float32(float32(float32(x) - shift) * scale)

def sigmoid(x):
    return float32(1.0 / add(1.0, math.exp(min(-x, {SIGMOID_MAX_EXPONENT}))))

def tanh(x):
    power = float32(math.exp(2.0 * min(x, 10.0)))
    return add(1.0, -float32(2.0 / add(1.0, power)))

def relu(x):
    return x if x > 0 else 0.0

def leaky_relu(x):
    return x if x > 0 else float32({LEAK} * x)

def step(x):
    return 1.0 if x > 0 else 0.0

def gaussian(x):
    return float32(math.exp(max(-x * x, {GAUSSIAN_MIN_EXPONENT})))

def softplus(x):
    return add(relu(x), math.log(add(1.0, math.exp(-abs(x)))))

def argmax(values):
    """The index of the first largest value. NaN counts as the smallest."""
    numbers = [-math.inf if math.isnan(x) else x for x in values]
    return numbers.index(max(numbers))

def clip(x, low, high):
    """NaN counts as 0."""
    return min(max(0.0 if math.isnan(x) else x, low), high)

def rescale(x, middle, half):
    """Map -1 to 1 onto middle - half to middle + half."""
    return add(middle, float32(half * clip(x, -1.0, 1.0)))
'''


def definitions(names: set[str]) -> list[str]:
    """The source of the named functions, and of those that they call."""
    needed = set(names)
    found = []
    for source in reversed(_SOURCE.strip().split("\n\n")):
        name, *called = re.findall(r"(?<![\w.])(\w+)\(", source)
        if name in needed:
            needed.update(called)
            found.append(source)
    return found[::-1]
