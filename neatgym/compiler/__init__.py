"""Compiles a `Sim` to machine code, and checks that code against plain Python."""
