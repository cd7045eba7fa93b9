"""Fair comparisons with Stable-Baselines3. torch loads only when one of its models is used."""

from neatgym.baselines.baseline import Baseline
from neatgym.baselines.comparison import compare
from neatgym.baselines.paired import versus

__all__ = ["Baseline", "compare", "versus"]
