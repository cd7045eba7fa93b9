"""The layer over numba: compile options, the disk cache, pointers, SIMD lanes and maths."""
