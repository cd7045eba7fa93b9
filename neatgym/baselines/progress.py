"""What `compare` says on standard error while it works."""

import contextlib
import sys
from collections.abc import Iterator, Sequence

from neatgym.baselines.spec import ComparisonSpec, Run
from neatgym.common.formatting import duration

# Typical steps a second, only for the first estimate under a budget in steps.
_ROUGH_RATES = {
    "neat-compiled": 50_000_000,
    "neat-gymnasium": 40_000,
    "ppo": 3000,
    "a2c": 4000,
    "dqn": 500,
    "sac": 80,
    "td3": 80,
}
_WHOLE_COMPARISON = 1e6  # seconds over which the bar estimates its speed


class Progress:
    """A line for each finished run, and on a terminal a bar. Silent unless `wanted`."""

    def __init__(self, wanted: bool, pending: Sequence[str]) -> None:
        self._wanted = wanted
        self._pending = pending  # the method of each run that is to be done
        self._done = 0
        self._bar = None
        if wanted and sys.stderr.isatty():
            import rich.console
            import rich.progress

            self._bar = rich.progress.Progress(
                console=rich.console.Console(stderr=True),
                transient=True,
                refresh_per_second=2,
                speed_estimate_period=_WHOLE_COMPARISON,
            )
            self._task = self._bar.add_task("", total=len(pending))

    @contextlib.contextmanager
    def shown(self, spec: ComparisonSpec, total: int) -> Iterator[None]:
        seconds = sum(1 / spec.share(_ROUGH_RATES[name], seconds=1.0) for name in self._pending)
        self._say(
            f"{len(self._pending)} of {total} runs to do: "
            f"about {duration(seconds)} of training, and then some for scoring."
        )
        with self._bar or contextlib.nullcontext():
            yield

    def update(self, method: str, seed: int, share: float) -> None:
        if self._bar is not None:
            description = f"{method}, seed {seed}"
            self._bar.update(self._task, description=description, completed=self._done + share)

    def finish(self, run: Run, seconds: float) -> None:
        self._done += 1
        self._say(
            f"[{self._done}/{len(self._pending)}] {run.method}, seed {run.seed}: "
            f"{run.score:,.1f}, after {duration(seconds)}"
        )

    def _say(self, text: str) -> None:
        if self._wanted:
            print(text, file=sys.stderr, flush=True)
