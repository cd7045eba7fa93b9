"""Historical markings: an innovation number for each connection, and a node id for each split.

Unlike in the NEAT paper, they last beyond one generation: the same pair of nodes gets the same
number for as long as some genome carries it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from neatgym.evolution.operators.genome_view import ID_BITS, RECURRENT_BIT, connection_key
from neatgym.native.jit import helper, kernel
from neatgym.native.pointers import Pointer, pointer
from neatgym.network.genes import UNNUMBERED, Genes

# Compiled code sees a Numbering as an int64 hash table with linear probing: a header, then slots.
NEXT_NUMBER = 0
_N_USED = 1
_N_SLOTS = 2  # a power of two
_HEADER_WORDS = 3

# The words of a slot.
_KEY = 0
_NUMBER = 1
_SLOT_WORDS = 2

_EMPTY = -1  # in place of a key
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D  # any odd number with well-mixed bits
_HASH_SHIFT = 29  # the low bits of the product depend on the source's id only


@helper
def _find_slot(table: Pointer, key: int) -> Pointer:
    """The slot that holds the key, or the empty one where it belongs."""
    slots = table + _HEADER_WORDS
    mask = table[_N_SLOTS] - 1
    index = ((key * _HASH_MULTIPLIER) >> _HASH_SHIFT) & mask
    while True:
        slot = slots + _SLOT_WORDS * index
        if slot[_KEY] == key or slot[_KEY] == _EMPTY:
            return slot
        index = (index + 1) & mask


@helper
def number_for(table: Pointer, key: int) -> int:
    """The key's number. A new key takes the next one, and the table must have room for it."""
    slot = _find_slot(table, key)
    if slot[_KEY] == _EMPTY:
        slot[_KEY] = key
        slot[_NUMBER] = table[NEXT_NUMBER]
        table[NEXT_NUMBER] += 1
        table[_N_USED] += 1
    return slot[_NUMBER]


@kernel
def _insert_entries(table: np.ndarray, entries: np.ndarray) -> None:
    for row in range(len(entries)):
        slot = _find_slot(pointer(table), entries[row, _KEY])
        if slot[_KEY] == _EMPTY:
            table[_N_USED] += 1
        slot[_KEY] = entries[row, _KEY]
        slot[_NUMBER] = entries[row, _NUMBER]


@kernel
def _number_connections(genes: Genes, table: np.ndarray, capacity: int) -> bool:
    """Number the connections that have no number. Returns False if the table filled up first."""
    connections = pointer(genes.connections)
    connection_start = pointer(genes.connection_start)
    for genome in range(len(genes.connection_start) - 1):
        nodes = pointer(genes.nodes) + genes.node_start[genome]
        for index in range(connection_start[genome], connection_start[genome + 1]):
            connection = connections[index]
            if connection.innovation == UNNUMBERED:
                if table[_N_USED] >= capacity:
                    return False
                key = connection_key(nodes, connection)
                connection.innovation = number_for(pointer(table), key)
    return True


class Numbering:
    """Gives keys consecutive numbers in order of first appearance.

    Args:
        next_number: The number that the next new key gets.
        entries: int64 (n, 2): the keys that are known already, each with its number.
    """

    def __init__(self, next_number: int, entries: np.ndarray | None = None) -> None:
        if entries is None:
            entries = np.empty((0, _SLOT_WORDS), np.int64)
        self._rebuild(next_number, entries)

    def _rebuild(self, next_number: int, entries: np.ndarray, spare: int = 0) -> None:
        # Probing stays short if a table starts under a third full, and is rebuilt at half full.
        n_slots = 1 << (3 * (len(entries) + spare) + 64).bit_length()
        self._capacity = n_slots // 2
        self.table = np.full(_HEADER_WORDS + _SLOT_WORDS * n_slots, _EMPTY, np.int64)
        self.table[NEXT_NUMBER] = next_number
        self.table[_N_USED] = 0
        self.table[_N_SLOTS] = n_slots
        if len(entries):
            _insert_entries(self.table, np.ascontiguousarray(entries))

    @property
    def next_number(self) -> int:
        return int(self.table[NEXT_NUMBER])

    def take(self, count: int) -> np.ndarray:
        """New numbers that belong to no key."""
        numbers = self.next_number + np.arange(count)
        self.table[NEXT_NUMBER] += count
        return numbers

    def entries(self) -> np.ndarray:
        """int64 (n, 2): each key and its number."""
        slots = self.table[_HEADER_WORDS:].reshape(-1, _SLOT_WORDS)
        return slots[slots[:, _KEY] != _EMPTY]

    def reserve(self, count: int) -> None:
        """Make room for `count` new keys. This may replace `table`."""
        if self.table[_N_USED] + count > self._capacity:
            self._rebuild(self.next_number, self.entries(), spare=count)

    def keep_only(self, numbers: np.ndarray) -> None:
        """Forget every key whose number is not among these."""
        entries = self.entries()
        self._rebuild(self.next_number, entries[np.isin(entries[:, _NUMBER], numbers)])

    def number_connections(self, genes: Genes) -> None:
        """Give every UNNUMBERED connection its number, in place."""
        while not _number_connections(genes, self.table, self._capacity):
            self.reserve(self._capacity)


@dataclass(frozen=True)
class InnovationTracker:
    """A population's historical markings. Both numberings are keyed by `connection_key`."""

    innovations: Numbering  # the innovation number of a connection
    splits: Numbering  # the id of the node that splits a connection

    @classmethod
    def from_genome(cls, genes: Genes) -> Self:
        """A tracker that knows one genome's innovation numbers, and goes on from its highest."""
        sources, targets = genes.connection_ends()
        ids = genes.nodes["id"].astype(np.int64)
        recurrent = genes.connections["recurrent"].astype(np.int64)
        keys = (ids[targets] << ID_BITS) | (recurrent << RECURRENT_BIT) | ids[sources]
        numbers = genes.connections["innovation"]
        entries = np.column_stack((keys, numbers))[numbers != UNNUMBERED]
        return cls(
            innovations=Numbering(int(numbers.max(initial=-1)) + 1, entries),
            splits=Numbering(int(ids.max()) + 1),
        )

    @classmethod
    def starting_with(cls, genes: Genes) -> Self:
        """The tracker of a new population. It numbers the first genome's connections, in place."""
        tracker = cls.from_genome(genes)
        tracker.innovations.number_connections(genes)
        return tracker

    def forget_extinct(self, population: Genes) -> None:
        """Forget the markings that no genome of the population carries."""
        self.innovations.keep_only(population.connections["innovation"])
        self.splits.keep_only(population.nodes["id"])
