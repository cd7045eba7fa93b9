"""NEAT itself, on flat arrays: mutation, crossover, species and selection. No Gymnasium here."""
