"""The genome file: one JSON document with a network that has no environment."""

import os
from typing import NamedTuple

from pydantic import Field

from neatgym.common.files import read_text
from neatgym.common.schema import Schema
from neatgym.network.genes import Genes
from neatgym.storage.formats import MAX_NETWORK_BYTES, Document, Format, write_network
from neatgym.storage.genome_format import genes_from_dict, genes_to_dict
from neatgym.storage.outputs import require_replaceable

GENOME_FORMAT = Format("neatgym-genome")


class _Names(Schema):
    inputs: list[str] = Field(default=[], fail_fast=True)
    outputs: list[str] = Field(default=[], fail_fast=True)


class _Document(Schema):
    format: str
    version: int
    names: _Names = Field(default_factory=_Names)
    genome: Document


class StoredGenome(NamedTuple):
    genes: Genes
    regions: tuple[str, ...]
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]


def write_genome(path: str | os.PathLike, genome: StoredGenome) -> None:
    require_replaceable(path)
    document = {
        **GENOME_FORMAT.header(),
        "names": {"inputs": genome.input_names, "outputs": genome.output_names},
        "genome": genes_to_dict(genome.genes, genome.regions),
    }
    write_network(path, document)


def read_genome(path: str | os.PathLike) -> StoredGenome:
    name = str(path)
    document = _Document.parse(GENOME_FORMAT.load(read_text(path, MAX_NETWORK_BYTES), name), name)
    genes, regions = genes_from_dict(document.genome, f"{name}, genome")
    return StoredGenome(genes, regions, tuple(document.names.inputs), tuple(document.names.outputs))
