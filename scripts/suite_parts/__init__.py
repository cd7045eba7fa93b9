"""The parts of scripts/suite.py: its tasks, the methods that it compares, and its tables."""
