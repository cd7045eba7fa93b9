"""The stored form of a population, alone or inside a checkpoint.

A document has a JSON header under "population", and these arrays:

- nodes, connections, node_start, connection_start: the current generation or, for the adaptive
  strategy, the mean of each species, laid out as `Genes` is.
  A node's activation is an index into the header's list of names.
- The same four with the prefix "best_": the best genome, once there is one.
- factor_0, path_0, whitening_0, average_0 and so on (adaptive): the rest of each distribution.
- inputs (adaptive): float32 (rows, n_inputs), a sample of the networks' inputs. With memory it is
  (sequences, steps, n_inputs), with NaN after the end of a sequence.
- The four gene arrays with the prefix "archive_", archive_behaviours, archive_fitness and
  archive_visits: the archive of behaviours, unless it is empty.
- species, member_of (classic): a row for each species, and each genome's row.
- innovations, splits: int64 (n, 2). Each row has a pair of node ids, as target * 2**32 + source,
  plus 2**31 if their connection is recurrent, and its innovation number or the id of the node that
  splits it.
"""

import numpy as np
from numpy.typing import DTypeLike

from neatgym.errors import InputError
from neatgym.network.activations import ACTIVATIONS
from neatgym.network.genes import CONNECTION, NO_REGION, NODE, Genes
from neatgym.storage.formats import Document, Format
from neatgym.storage.genome_checks import check_connections, check_nodes, require_in_range
from neatgym.storage.population_parts import (
    MAX_SCALE,
    ClassicHeader,
    PopulationHeader,
    SpeciesArrays,
    StoredAdaptive,
    StoredArchive,
    StoredNumbering,
    StoredPopulation,
    StoredSpecies,
)

# The records of the file. They change only with a migration, whatever those in memory do.
_STORED_NODE = np.dtype(
    [("id", "i4"), ("region", "i2"), ("activation", "i2"), ("bias", "f8")], align=True
)
_STORED_CONNECTION = np.dtype(
    [
        ("source", "i4"),
        ("target", "i4"),
        ("innovation", "i4"),
        ("enabled", "?"),
        ("recurrent", "?"),
        ("weight", "f8"),
    ],
    align=True,
)
_STORED_SPECIES = np.dtype([("id", "i8"), ("stagnant", "i8"), ("level", "f8"), ("record", "f8")])
_BEST_PREFIX = "best_"
_ARCHIVE_PREFIX = "archive_"
_MAX_ARCHIVE = 4096  # entries; a search keeps far fewer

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


def _connections_from_links(links: np.ndarray) -> np.ndarray:
    """In version 1, none is recurrent."""
    connections = np.zeros(links.shape, _STORED_CONNECTION)
    for name in ("source", "target", "innovation", "enabled", "weight"):
        connections[name] = links[name]
    return connections


def population_to_v2(document: Document) -> Document:
    """Version 2 calls links connections, names the activations, and has two strategies."""
    arrays = {
        name.replace("link", "connection"): (
            _connections_from_links(array) if name.endswith("links") else array
        )
        for name, array in document["arrays"].items()
    }
    population = document["population"] | {"activations": list(_ACTIVATIONS_V1)}
    population["classic"] = {key: population.pop(key) for key in ("threshold", "next_species")}
    return document | {"population": population, "arrays": arrays}


POPULATION_FORMAT = Format("neatgym-population", (population_to_v2,))


def population_to_document(population: StoredPopulation) -> Document:
    """The header and the arrays of the current version. Arrays are not always copies."""
    species = population.species
    adaptive = None
    classic = None
    if isinstance(species, StoredAdaptive):
        adaptive = species.header
        arrays = {"inputs": species.inputs}
        for index, own in enumerate(species.arrays):
            arrays |= {f"{name}_{index}": array for name, array in own._asdict().items()}
    else:
        classic = ClassicHeader(threshold=species.threshold, next_species=species.next_id)
        arrays = {"species": _species_table(species), "member_of": species.member_of}
    header = PopulationHeader(
        config=population.config,
        seed=population.seed,
        generation=population.generation,
        n_inputs=population.genes.n_inputs,
        n_outputs=population.genes.n_outputs,
        adaptive=adaptive,
        classic=classic,
        next_innovation=population.innovations.next_number,
        next_node=population.splits.next_number,
        best_fitness=None if population.best is None else population.best_fitness,
        activations=list(ACTIVATIONS),  # type: ignore[arg-type]
    )
    arrays["innovations"] = population.innovations.entries
    arrays["splits"] = population.splits.entries
    arrays |= _gene_arrays(population.genes, prefix="")
    if population.best is not None:
        arrays |= _gene_arrays(population.best, _BEST_PREFIX)
    if archive := population.archive:
        arrays |= _gene_arrays(archive.genes, _ARCHIVE_PREFIX)
        arrays |= {_ARCHIVE_PREFIX + name: getattr(archive, name) for name in archive._fields[1:]}
    return {"population": header.model_dump(mode="json"), "arrays": arrays}


def population_from_document(document: Document, origin: str) -> StoredPopulation:
    """Read a population, and check everything that a kernel relies on.

    Args:
        document: In the current version. Other keys and arrays are ignored.
        origin: Names the file in errors.

    Raises:
        InputError: If the document is damaged, or names an unknown activation.
    """
    header = PopulationHeader.parse(document.get("population"), origin)
    reader = _ArrayReader(document["arrays"], header, f"{origin} is damaged")
    first_hidden_id = header.n_inputs + header.n_outputs
    genes, species = reader.adaptive() if header.config.is_adaptive else reader.classic()
    return StoredPopulation(
        config=header.config,
        seed=header.seed,
        generation=header.generation,
        genes=genes,
        species=species,
        innovations=reader.numbering("innovations", 0, header.next_innovation),
        splits=reader.numbering("splits", first_hidden_id, header.next_node),
        best=None if header.best_fitness is None else reader.genes(_BEST_PREFIX, size=1),
        best_fitness=np.nan if header.best_fitness is None else header.best_fitness,
        archive=reader.archive(),
    )


def _species_table(species: StoredSpecies) -> np.ndarray:
    table = np.zeros(len(species.ids), _STORED_SPECIES)
    table["id"] = species.ids
    table["stagnant"] = species.stagnation
    table["level"] = species.smoothed_fitness
    table["record"] = species.best_fitness
    return table


def _gene_arrays(genes: Genes, prefix: str) -> dict[str, np.ndarray]:
    return {
        f"{prefix}nodes": _as_records(genes.nodes, _STORED_NODE),
        f"{prefix}connections": _as_records(genes.connections, _STORED_CONNECTION),
        f"{prefix}node_start": genes.node_start,
        f"{prefix}connection_start": genes.connection_start,
    }


def _as_records(array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Convert records by the names of their fields. If the layouts agree, nothing is copied."""
    if array.dtype == dtype:
        return array.view(dtype)
    return array[list(dtype.names or ())].astype(dtype)


def _divides_into(start: np.ndarray, total: int, n_spans: int, shortest: int) -> bool:
    """Whether `start` cuts `total` items into `n_spans` spans of at least `shortest` each."""
    if len(start) != n_spans + 1 or start[0] != 0 or start[-1] != total:
        return False
    within_bounds = start.min() >= 0 and start.max() <= total  # or the differences could overflow
    return bool(within_bounds and np.diff(start).min() >= shortest)


class _ArrayReader:
    """Reads a document's arrays, and checks them against its header. `origin` starts an error."""

    def __init__(
        self, arrays: dict[str, np.ndarray], header: PopulationHeader, origin: str
    ) -> None:
        self._arrays = arrays
        self._header = header
        self._origin = origin

    def _array(self, name: str, dtype: DTypeLike, row_shape: tuple[int, ...] = ()) -> np.ndarray:
        array = self._arrays.get(name)
        if array is None or array.dtype != dtype or not array.ndim or array.shape[1:] != row_shape:
            raise InputError(
                f"{self._origin}: its array {name!r} is missing or has the wrong shape or type."
            )
        return np.ascontiguousarray(array)

    def genes(self, prefix: str, size: int) -> Genes:
        header = self._header
        origin = self._origin
        nodes = _as_records(self._array(f"{prefix}nodes", _STORED_NODE), NODE)
        connections = self._array(f"{prefix}connections", _STORED_CONNECTION)
        genes = Genes(
            nodes=self._with_current_activations(nodes),
            connections=_as_records(connections, CONNECTION),
            node_start=self._array(f"{prefix}node_start", np.int64),
            connection_start=self._array(f"{prefix}connection_start", np.int64),
            n_inputs=header.n_inputs,
            n_outputs=header.n_outputs,
        )
        n_fixed = header.n_inputs + header.n_outputs
        if not (
            _divides_into(genes.node_start, len(nodes), size, shortest=n_fixed)
            and _divides_into(genes.connection_start, len(connections), size, shortest=0)
        ):
            raise InputError(f"{origin}: its genomes do not add up to its population.")
        require_in_range(nodes["id"], 0, header.next_node, "a node id", origin)
        require_in_range(nodes["region"], NO_REGION, len(header.config.regions), "a region", origin)
        check_nodes(genes, origin)
        check_connections(genes, origin)
        return genes

    def _with_current_activations(self, nodes: np.ndarray) -> np.ndarray:
        """The nodes, with their activations numbered as in ACTIVATIONS and not as in the file."""
        names = self._header.activations
        require_in_range(nodes["activation"], 0, len(names), "an activation", self._origin)
        if tuple(names) == ACTIVATIONS:
            return nodes
        numbers = np.array([ACTIVATIONS.index(name) for name in names], np.int16)
        renumbered = nodes.copy()
        renumbered["activation"] = numbers[nodes["activation"]]
        return renumbered

    def adaptive(self) -> tuple[Genes, StoredAdaptive]:
        header = self._header.adaptive
        n_playing = 0 if header is None else len(header.species) - header.challenger_waits
        if header is None or not 0 < n_playing < header.size:
            raise InputError(f"{self._origin}: its species do not match its genomes.")
        means = self.genes(prefix="", size=len(header.species))
        n_values = np.diff(means.connection_start) + np.diff(means.node_start) - means.n_inputs
        arrays = [self._species_arrays(index, int(count)) for index, count in enumerate(n_values)]
        is_recurrent = self._header.config.network.recurrent
        steps = np.shape(self._arrays.get("inputs", ()))[1:2] if is_recurrent else ()
        inputs = self._array("inputs", np.float32, (*steps, means.n_inputs))
        if not ((np.abs(inputs) <= MAX_SCALE) | (np.isnan(inputs) & is_recurrent)).all():
            raise InputError(f"{self._origin}: its sample of inputs is out of range.")
        return means, StoredAdaptive(header, arrays, inputs)

    def _species_arrays(self, index: int, n_values: int) -> SpeciesArrays:
        block = np.shape(self._arrays.get(f"path_{index}", ()))[-1:]
        factor = self._array(f"factor_{index}", np.float64, block * 2)
        whitening = self._array(f"whitening_{index}", np.float64, block * 2)
        path = self._array(f"path_{index}", np.float64, block)
        average = self._array(f"average_{index}", np.float64)
        same_blocks = len(factor) == len(whitening) == len(path)
        if not (same_blocks and len(average) == n_values <= path.size):
            raise InputError(f"{self._origin}: a distribution does not match its species.")
        is_bounded = all((np.abs(array) <= MAX_SCALE).all() for array in (path, factor, whitening))
        if not (is_bounded and factor.any(axis=2).all() and np.isfinite(average).all()):
            raise InputError(f"{self._origin}: a distribution is out of range.")
        return SpeciesArrays(factor, path, whitening, average)

    def classic(self) -> tuple[Genes, StoredSpecies]:
        header = self._header.classic
        table = self._array("species", _STORED_SPECIES)
        member_of = self._array("member_of", np.int64)
        size = self._header.config.population.size
        genes = self.genes(prefix="", size=max(len(member_of), 2) if size == "auto" else size)
        each_has_members = np.array_equal(np.unique(member_of), np.arange(len(table)))
        if header is None or len(member_of) != genes.size or not each_has_members:
            raise InputError(f"{self._origin}: its species do not match its genomes.")
        return genes, StoredSpecies(
            ids=table["id"],
            stagnation=table["stagnant"],
            smoothed_fitness=table["level"],
            best_fitness=table["record"],
            member_of=member_of,
            threshold=header.threshold,
            next_id=header.next_species,
        )

    def archive(self) -> StoredArchive | None:
        adaptive = self._header.adaptive
        is_needed = adaptive is not None and adaptive.exploration.is_on
        if f"{_ARCHIVE_PREFIX}fitness" not in self._arrays and not is_needed:
            return None
        fitness = self._array(f"{_ARCHIVE_PREFIX}fitness", np.float64)
        visits = self._array(f"{_ARCHIVE_PREFIX}visits", np.float64)
        width = np.shape(self._arrays.get(f"{_ARCHIVE_PREFIX}behaviours", ()))[-1:]
        behaviours = self._array(f"{_ARCHIVE_PREFIX}behaviours", np.float32, width)
        is_finite = all(np.isfinite(array).all() for array in (fitness, visits, behaviours))
        if not (is_finite and 0 < len(fitness) == len(visits) == len(behaviours) <= _MAX_ARCHIVE):
            raise InputError(f"{self._origin}: its archive of behaviours is out of range.")
        return StoredArchive(self.genes(_ARCHIVE_PREFIX, len(fitness)), behaviours, fitness, visits)

    def numbering(self, name: str, first_number: int, next_number: int) -> StoredNumbering:
        entries = self._array(name, np.int64, row_shape=(2,))
        keys, numbers = entries.T
        what = f"one of its {name}"
        require_in_range(keys, 0, np.inf, what, self._origin)
        require_in_range(numbers, first_number, next_number, what, self._origin)
        return StoredNumbering(next_number, entries)
