"""Opens what can be summarised, drawn and exported: a policy, or a genome with no environment."""

import os

from neatgym.evolution.genome import Genome
from neatgym.policy.neat_policy import NeatPolicy, PolicyLike
from neatgym.storage.formats import OtherFormatError
from neatgym.storage.genome_file import GENOME_FORMAT

PolicyOrGenomeLike = PolicyLike | Genome


def as_policy_or_genome(source: PolicyOrGenomeLike) -> NeatPolicy | Genome:
    """From itself, a champion file, a genome file or a run's folder."""
    if isinstance(source, NeatPolicy | Genome):
        return source
    try:
        return NeatPolicy.load(source)
    except OtherFormatError as error:
        if error.found != GENOME_FORMAT.name or os.path.isdir(source):
            raise
    return Genome.load(source)
