"""Times every command and every public Python call, cold and warm, on small and large inputs.

    python scripts/timings.py [commands] [calls] [exports] [studies]

The parts and their inputs are in benchmarks/timings/. Run them on an idle machine.
"""

from benchmarks.timings import calls, commands, exports, studies
from benchmarks.timings.inputs import write_inputs
from support.parts import add_parts, by_name, new_parser, title
from support.paths import in_temporary_folder

PARTS = by_name(commands, calls, exports, studies)


def main() -> None:
    parser = new_parser(__doc__, PARTS)
    add_parts(parser, PARTS)
    args = parser.parse_args()
    with in_temporary_folder():
        write_inputs()
        for name in args.parts:
            print(f"{name}: {title(PARTS[name])}", flush=True)
            PARTS[name].run()


if __name__ == "__main__":
    main()
