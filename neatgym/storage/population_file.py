"""The stored form of a population, alone or inside a checkpoint."""

from neatgym.storage.formats import Document, Format

_ACTIVATIONS_V1 = (
    "sigmoid",
    "tanh",
    "relu",
    "leaky_relu",
    "step",
    "gaussian",
    "linear",
    "softplus",
)


def population_to_v2(document: Document) -> Document:
    """Version 2 calls links connections, and lists the names that activation numbers stand for."""
    arrays = {
        name.replace("link", "connection"): array for name, array in document["arrays"].items()
    }
    population = document["population"] | {"activations": list(_ACTIVATIONS_V1)}
    return document | {"population": population, "arrays": arrays}


POPULATION_FORMAT = Format("neatgym-population", (population_to_v2,))
