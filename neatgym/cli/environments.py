"""The commands about environments: check and list."""

from neatgym.cli.options import EnvKwargs, EnvName, Json, parse_pairs
from neatgym.cli.output import BAD_INPUT, Outcome, run_command


def check(env: EnvName, env_kwargs: EnvKwargs = None, as_json: Json = False) -> None:
    """Check that an environment can be trained on, and whether it compiles."""

    def work() -> Outcome:
        from neatgym.training.checking import check

        result = check(env, parse_pairs(env_kwargs))
        data = {"ok": result.ok, "engine": result.engine, "reason": result.reason}
        if not result.ok:
            return Outcome(f"{env} cannot be trained on.\n{result.reason}", data, BAD_INPUT)
        return Outcome("\n".join([f"{env} is ready to train.", result.reason, *result.notes]), data)

    run_command(work, as_json)


def list_environments(as_json: Json = False) -> None:
    """List the environments that have a built-in model or a recipe."""

    def work() -> Outcome:
        from neatgym.catalog import environments

        rows = environments()
        lines = [f"{'Environment':28}{'Engine':11}{'Recipe':8}{'Solved at':>9}  Extra"]
        for row in rows:
            threshold = "-" if row["threshold"] is None else f"{row['threshold']:g}"
            recipe = "yes" if row["recipe"] else "no"
            line = f"{row['id']:28}{row['engine']:11}{recipe:8}{threshold:>9}  {row['extra'] or ''}"
            lines.append(line.rstrip())
        lines.append("\nAny other environment is compiled if it can be. `neatgym check` tells.")
        return Outcome("\n".join(lines), {"environments": rows})

    run_command(work, as_json)
