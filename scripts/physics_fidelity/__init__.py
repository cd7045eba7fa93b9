"""The parts of `python scripts/fidelity.py` that are about the compiled physics."""
