"""neat-python, the peer that the benchmarks `solve`, `evolution` and `predict` compare with."""
