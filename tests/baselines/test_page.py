from pathlib import Path

from neatgym.baselines.page import write_comparison
from neatgym.baselines.results import Comparison
from neatgym.baselines.spec import ComparisonSpec, Point, Run


def run(seed, score):
    curve = [Point(steps=10 * n + seed, seconds=n, score=score * n / 3) for n in (1, 2, 3)]
    reached = curve[-1] if score >= 5 else None
    sizes = {"test_episodes": 1, "steps": 99, "seconds": 9, "parameters": 1, "action_seconds": 1}
    return Run(
        method="m", seed=seed, score=score, reached=reached, curve=curve, settings={}, **sizes
    )


def test_a_comparison_says_whether_the_difference_is_clear():
    spec = ComparisonSpec(
        env="E", env_kwargs="{}", seconds=9, steps=None, workers=1, episodes=1, threshold=5
    )
    runs = {"a": [run(n, 2 + n) for n in range(4)], "b": [run(n, 6 + n) for n in range(4)]}
    comparison = Comparison(spec, runs, dict.fromkeys(runs, ""), Path())
    write_comparison(comparison, "page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    for text in (str(comparison), page):
        assert "Scores of a and b: Clear: b scores higher" in text
    assert "<figcaption>Steps to the threshold" in page
