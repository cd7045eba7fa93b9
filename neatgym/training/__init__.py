"""The parts of a training run: episode seeds, the race, the referee, the record and signals."""
