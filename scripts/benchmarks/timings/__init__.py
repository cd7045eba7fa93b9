"""The parts of `python scripts/timings.py`, `commands` and `calls`, and their shared `inputs`."""
