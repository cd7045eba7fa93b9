"""Mutation and crossover, as compiled functions that edit one genome in place."""
