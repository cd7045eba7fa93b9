"""The experiments of `python scripts/experiments.py`.

Each has a function `run(seeds, strategies, out)`, its usual number of `SEEDS`, and the strategies
that it `COVERS`. `tasks`, `arms`, `region_arms`, `summaries` and `plots` are what they share.
"""
