"""Compiled environments, one to a file, and the machinery that any `Sim` is built with."""
