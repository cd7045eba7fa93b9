"""Genes, the networks that they describe, and the forward pass. Knows nothing of Gymnasium."""
