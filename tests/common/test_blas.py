import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from neatgym import Population
from neatgym.evolution.strategies.distribution import Distribution


def numpy_threads():
    return [lib["num_threads"] for lib in threadpool_info() if "numpy" in lib["filepath"]]


def test_the_search_uses_one_blas_thread_and_leaves_the_setting_as_it_was(monkeypatch):
    seen = []
    updated = Distribution.updated

    def watched(*arguments):
        seen.append(numpy_threads())
        return updated(*arguments)

    monkeypatch.setattr(Distribution, "updated", watched)
    population = Population(2, 1)
    with threadpool_limits(2, "blas"):
        population.tell(np.arange(len(population)))
        assert (seen, numpy_threads()) == ([[1]], [2])
