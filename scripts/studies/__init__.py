"""The experiments of `python scripts/experiments.py`.

Each has a function `run(seeds, out)` and its usual number of `SEEDS`. `tasks`, `arms`,
`region_arms`, `summaries` and `plots` are what they share.
"""
