"""Fair comparisons with Stable-Baselines3. torch loads only when one of its models is used."""

from neatgym.baselines.comparison import compare
from neatgym.baselines.paired import versus
from neatgym.baselines.sb3_models import Baseline

__all__ = ["Baseline", "compare", "versus"]
