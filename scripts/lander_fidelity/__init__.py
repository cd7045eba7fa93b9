"""The parts of `python scripts/fidelity.py`, and the two `landers` that they compare."""
