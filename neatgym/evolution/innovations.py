"""Historical markings: a number for each pair of nodes, and a node id for each split."""

import numpy as np

from neatgym.evolution.operators.genome_buffer import pair_key
from neatgym.native.jit import helper, kernel
from neatgym.native.pointers import Pointer, pointer
from neatgym.network.genes import UNNUMBERED, Genes

# A table is int64: these three words, then open-addressed (key, number) slots.
NEXT, _USED, _SLOTS, _HEADER = 0, 1, 2, 3
_EMPTY = -1


@helper
def _slot(table: Pointer, key: int) -> Pointer:
    mask = table[_SLOTS] - 1
    index = ((key * 0x2545F4914F6CDD1D) >> 29) & mask
    while table[_HEADER + 2 * index] != key and table[_HEADER + 2 * index] != _EMPTY:
        index = (index + 1) & mask
    return table + (_HEADER + 2 * index)


@helper
def number_for(table: Pointer, key: int) -> int:
    """The key's number. A new key takes the next one."""
    slot = _slot(table, key)
    if slot[0] == _EMPTY:
        slot[0], slot[1] = key, table[NEXT]
        table[NEXT] += 1
        table[_USED] += 1
    return slot[1]


@kernel
def _fill(table: np.ndarray, entries: np.ndarray) -> None:
    for row in range(len(entries)):
        slot = _slot(pointer(table), entries[row, 0])
        table[_USED] += slot[0] == _EMPTY
        slot[0], slot[1] = entries[row, 0], entries[row, 1]


@kernel
def _number_connections(genes: Genes, table: np.ndarray, room: int) -> bool:
    """Number the connections that have none. False if the table filled up first."""
    connections, connection_start = pointer(genes.connections), pointer(genes.connection_start)
    for genome in range(len(genes.connection_start) - 1):
        nodes = pointer(genes.nodes) + genes.node_start[genome]
        for at in range(connection_start[genome], connection_start[genome + 1]):
            if connections[at].innovation == UNNUMBERED:
                if table[_USED] >= room:
                    return False
                connections[at].innovation = number_for(
                    pointer(table), pair_key(nodes, connections[at])
                )
    return True


class Numbering:
    """Gives keys consecutive numbers in order of first appearance."""

    def __init__(self, following: int, entries: np.ndarray | None = None) -> None:
        self._build(following, np.empty((0, 2), np.int64) if entries is None else entries, 0)

    def _build(self, following: int, entries: np.ndarray, spare: int) -> None:
        slots = 1 << (3 * (len(entries) + spare) + 64).bit_length()
        self.table = np.full(_HEADER + 2 * slots, _EMPTY, np.int64)
        self.table[:_HEADER] = following, 0, slots
        self._room = slots // 2
        if len(entries):
            _fill(self.table, np.ascontiguousarray(entries))

    @property
    def following(self) -> int:
        return int(self.table[NEXT])

    def entries(self) -> np.ndarray:
        """int64 (n, 2): each key and its number."""
        slots = self.table[_HEADER:].reshape(-1, 2)
        return slots[slots[:, 0] != _EMPTY]

    def reserve(self, count: int) -> None:
        if self.table[_USED] + count > self._room:
            self._build(self.following, self.entries(), count)

    def keep(self, numbers: np.ndarray) -> None:
        """Forget every key whose number is not among these."""
        entries = self.entries()
        self._build(self.following, entries[np.isin(entries[:, 1], numbers)], 0)

    def number_connections(self, genes: Genes) -> None:
        while not _number_connections(genes, self.table, self._room):
            self.reserve(self._room)


class Registry:
    """A population's innovation numbers and split ids."""

    def __init__(self, innovations: Numbering, splits: Numbering) -> None:
        self.innovations, self.splits = innovations, splits

    @classmethod
    def after(cls, genes: Genes) -> "Registry":
        """A registry that knows one genome's numbers, and goes on from its highest."""
        sources, targets = genes.connection_ends()
        ids, numbers = genes.nodes["id"].astype(np.int64), genes.connections["innovation"]
        known = np.column_stack((ids[targets] << 32 | ids[sources], numbers))[numbers >= 0]
        following = int(numbers.max(initial=-1)) + 1
        return cls(Numbering(following, known), Numbering(int(ids.max()) + 1))

    def forget_dead(self, living: Genes) -> None:
        self.innovations.keep(living.connections["innovation"])
        self.splits.keep(living.nodes["id"])
