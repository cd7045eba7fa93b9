"""The settings of mutation and crossover, as records that compiled code can read."""

from typing import NamedTuple, Self

import numpy as np

from neatgym.config import Config
from neatgym.network.activations import ACTIVATIONS

REGION = np.dtype([("activation", "i8"), ("owns_inputs", "i8")])


class MutationParams(NamedTuple):
    """The operators take the record as `settings`, and a pointer to the regions as `regions`."""

    settings: np.ndarray  # one record: the keys of [mutation] and [crossover], and those below
    regions: np.ndarray  # REGION (n_regions,)

    @classmethod
    def from_config(cls, config: Config) -> Self:
        network = config.network
        values = {
            **config.mutation.model_dump(),
            **config.crossover.model_dump(exclude={"unmatched"}),
            "unmatched_from_both": config.crossover.unmatched == "random",
            "hidden_activation": ACTIVATIONS.index(network.new_activations(("tanh",))[0]),
            "activation_bits": sum({1 << ACTIVATIONS.index(name) for name in network.activations}),
            "recurrent": network.recurrent,
            "n_regions": len(config.regions),
            "modular": any(region.inputs or region.outputs for region in config.regions),
        }
        fields = [
            (name, "i8" if isinstance(value, int) else "f8") for name, value in values.items()
        ]
        regions = [
            (ACTIVATIONS.index(region.activation), bool(region.inputs)) for region in config.regions
        ]
        return cls(np.array([tuple(values.values())], fields), np.array(regions, REGION))
