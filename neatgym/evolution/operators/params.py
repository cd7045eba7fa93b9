"""The breeding settings as records that compiled code can read."""

from typing import NamedTuple

import numpy as np

from neatgym.config import Config
from neatgym.network.activations import ACTIVATIONS

REGION = np.dtype([("activation", "i8"), ("owns_inputs", "i8")])


class Rules(NamedTuple):
    settings: np.ndarray  # one record: [mutation], [crossover] and the fields of `rules_for`
    regions: np.ndarray  # REGION


def rules_for(config: Config) -> Rules:
    crossover = config.crossover
    values = {
        **config.mutation.model_dump(),
        **crossover.model_dump(exclude={"unmatched"}),
        "unmatched_from_both": int(crossover.unmatched == "random"),
        "hidden_activation": ACTIVATIONS.index(config.network.hidden_activation),
        "n_regions": len(config.regions),
        "modular": int(any(region.inputs or region.outputs for region in config.regions)),
    }
    fields = [(name, "i8" if isinstance(value, int) else "f8") for name, value in values.items()]
    regions = [(ACTIVATIONS.index(r.activation), bool(r.inputs)) for r in config.regions]
    return Rules(np.array([tuple(values.values())], fields), np.array(regions, REGION))
