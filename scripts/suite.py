"""Compares neatgym's default search with other methods, on many small tasks.

    python scripts/suite.py run [--methods NAME ...] [--half HALF] [--tasks NAME ...]
    python scripts/suite.py run --methods neatgym --label small --set population.size=50
    python scripts/suite.py table [--method LABEL]

`run` plays only the runs that the folder lacks. The tasks are in suite_parts/tasks.py.
"""

from suite_parts.command_line import main

if __name__ == "__main__":
    main(__doc__)
