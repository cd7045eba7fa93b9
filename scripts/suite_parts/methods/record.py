"""The best network so far, which is a peer's answer wherever fitness has no noise."""

import math

import numpy as np

from neatgym.network.networks import Networks


class Record:
    def __init__(self) -> None:
        self.network: Networks | None = None
        self._fitness = -math.inf

    def best_after(self, networks: Networks, fitness: np.ndarray) -> Networks:
        """The best of these networks and of all earlier ones."""
        winner = int(fitness.argmax())
        if self.network is None or fitness[winner] > self._fitness:
            self.network = networks.take([winner])
            self._fitness = fitness[winner]
        return self.network
