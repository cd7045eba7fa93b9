"""The parts of `python scripts/benchmark.py`, each with a function `run(seeds)`.

A part that measures only one seed, or none, ignores `seeds`, and `search` takes two more options.
`workloads`, `throughput`, `bare_loop`, `peak_memory` and `peer` are what the parts share.
"""
