"""The settings that name each search strategy."""

ADAPTIVE = {"search": {"strategy": "adaptive"}}
CLASSIC = {"search": {"strategy": "classic"}}
STRATEGIES = {"adaptive": ADAPTIVE, "classic": CLASSIC}
