"""A population's whole state, and its stored form."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from neatgym.common.schema import Schema
from neatgym.config import Config
from neatgym.errors import InputError
from neatgym.evolution.innovations import Numbering, Registry
from neatgym.evolution.species import SPECIES, Species
from neatgym.native.jit import kernel
from neatgym.network.activations import ACTIVATIONS
from neatgym.network.genes import CONNECTION, NO_REGION, NODE, Genes
from neatgym.storage.formats import Document

Count = Annotated[int, Field(ge=0, lt=2**31)]
_GENE_ARRAYS = {
    "nodes": NODE,
    "connections": CONNECTION,
    "node_start": np.int64,
    "connection_start": np.int64,
}


class Snapshot(NamedTuple):
    config: Config
    seed: int
    generation: int
    genes: Genes
    species: Species
    registry: Registry
    best: Genes | None
    best_fitness: float


class _Header(Schema):
    config: Config
    seed: int = Field(ge=0)
    generation: Count
    n_inputs: Count = Field(ge=1)
    n_outputs: Count = Field(ge=1)
    threshold: float
    next_species: Count
    next_innovation: Count
    next_node: Count
    best_fitness: float | None
    activations: list[str]


def pack(state: Snapshot) -> Document:
    header = _Header(
        config=state.config,
        seed=state.seed,
        generation=state.generation,
        n_inputs=state.genes.n_inputs,
        n_outputs=state.genes.n_outputs,
        threshold=state.species.threshold,
        next_species=state.species.next_id,
        next_innovation=state.registry.innovations.following,
        next_node=state.registry.splits.following,
        activations=list(ACTIVATIONS),
        best_fitness=None if state.best is None else state.best_fitness,
    )
    arrays = {
        "species": state.species.table,
        "member_of": state.species.member_of,
        "innovations": state.registry.innovations.entries(),
        "splits": state.registry.splits.entries(),
    }
    for prefix, genes in (("", state.genes), ("best_", state.best)):
        if genes is not None:
            arrays |= {prefix + name: getattr(genes, name) for name in _GENE_ARRAYS}
    return {"population": header.model_dump(mode="json"), "arrays": arrays}


def unpack(document: Document, origin: str) -> Snapshot:
    """Check everything that a kernel relies on: they do not check their indices."""
    header = _Header.parse(document.get("population"), origin)

    def need(condition: Any, what: str) -> None:
        if not condition:
            raise InputError(f"{origin} is damaged: {what}.")

    def array(name: str, dtype: Any, *tail: int) -> np.ndarray:
        found = document["arrays"].get(name, np.empty(()))
        fits = found.dtype == dtype and found.ndim == 1 + len(tail) and found.shape[1:] == tail
        need(fits, f"its array {name!r} is missing or has the wrong shape or type")
        return np.ascontiguousarray(found.view(dtype))

    def genes(prefix: str, size: int) -> Genes:
        parts: Any = [array(prefix + name, dtype) for name, dtype in _GENE_ARRAYS.items()]
        loaded = Genes._make([*parts, header.n_inputs, header.n_outputs])
        flaw = _flaw(loaded, size, header)
        need(not flaw, flaw)
        return loaded

    size = header.config.population.size
    table, member_of = array("species", SPECIES), array("member_of", np.int64)
    in_use = np.array_equal(np.unique(member_of), np.arange(len(table)))
    need(len(member_of) == size and in_use, "its species do not match its genomes")
    numberings = []
    for name, following in (("innovations", header.next_innovation), ("splits", header.next_node)):
        entries = array(name, np.int64, 2)
        least = header.n_inputs + header.n_outputs if name == "splits" else 0
        numbers_fit = ((entries[:, 1] >= least) & (entries[:, 1] < following)).all()
        need((entries[:, 0] >= 0).all() and numbers_fit, f"its {name} are out of range")
        numberings.append(Numbering(following, entries))
    return Snapshot(
        header.config,
        header.seed,
        header.generation,
        genes("", size),
        Species(table, member_of, header.threshold, header.next_species),
        Registry(*numberings),
        None if header.best_fitness is None else genes("best_", 1),
        np.nan if header.best_fitness is None else header.best_fitness,
    )


def _flaw(genes: Genes, size: int, header: _Header) -> str:
    """The first invariant that the genes break, or an empty string."""
    nodes, connections, n_fixed = genes.nodes, genes.connections, genes.n_inputs + genes.n_outputs
    for start, total, least in (
        (genes.node_start, len(nodes), n_fixed),
        (genes.connection_start, len(connections), 0),
    ):
        spans_all = len(start) == size + 1 and start[0] == 0 and start[-1] == start.max() == total
        if not spans_all or start.min() < 0 or np.diff(start).min() < least:
            return "its genomes do not add up to its population"
    n_nodes = np.diff(genes.node_start)
    place = np.arange(len(nodes)) - np.repeat(genes.node_start[:-1], n_nodes)
    rising = np.diff(nodes["id"].astype(np.int64), prepend=-1) > 0
    if not np.where(place < n_fixed, nodes["id"] == place, rising).all():
        return "node ids are out of order"
    limit = np.repeat(n_nodes, np.diff(genes.connection_start))
    for values, low, high in (
        (nodes["id"], 0, header.next_node),
        (nodes["region"], NO_REGION, len(header.config.regions)),
        (nodes["activation"], 0, len(ACTIVATIONS)),
        (nodes["bias"], -3.1e38, 3.1e38),
        (connections["weight"], -3.1e38, 3.1e38),
        (connections["enabled"].view(np.uint8), 0, 2),
        (connections["source"], 0, limit),
        (connections["target"], genes.n_inputs, limit),
    ):
        if not ((values >= low) & (values < high)).all():
            return "a gene is out of range"
    sources, targets = genes.connection_ends()
    if (np.diff(targets * len(nodes) + sources) <= 0).any():
        return "connections are repeated or out of order"
    sources, targets = sources[connections["enabled"]], targets[connections["enabled"]]
    first = np.searchsorted(targets, np.arange(len(nodes) + 1))
    readers = np.bincount(sources, minlength=len(nodes))
    peeled = _peel(sources, first, readers, np.empty(len(nodes), np.int64))
    return "" if peeled == len(nodes) else "the enabled connections form a cycle"


@kernel
def _peel(sources: np.ndarray, first: np.ndarray, readers: np.ndarray, queue: np.ndarray) -> int:
    """Take away nodes that nothing reads, again and again. Only a cycle leaves any."""
    done = count = 0
    for node in range(len(readers)):
        queue[count] = node
        count += readers[node] == 0
    while done < count:
        for at in range(first[queue[done]], first[queue[done] + 1]):
            readers[sources[at]] -= 1
            if readers[sources[at]] == 0:
                queue[count] = sources[at]
                count += 1
        done += 1
    return count
