"""Prints the seconds of a statement's first execution, and the median of later ones.

    python scripts/benchmarks/timings/time_statement.py SETUP STATEMENT

It imports nothing that the statement might need, so that imports can be timed too.
"""

import sys
import time

MIN_REPEATS = 2
MAX_REPEATS = 200
MAX_SECONDS = 0.5


def main(setup: str, statement: str) -> None:
    names: dict[str, object] = {}
    exec(setup, names)
    code = compile(statement, "statement", "exec")
    times: list[float] = []
    while len(times) < MIN_REPEATS or (len(times) < MAX_REPEATS and sum(times) < MAX_SECONDS):
        started = time.perf_counter()
        exec(code, names)
        times.append(time.perf_counter() - started)
    later = sorted(times[1:])
    print(times[0], later[len(later) // 2])


if __name__ == "__main__":
    main(*sys.argv[1:])
