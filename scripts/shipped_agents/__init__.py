"""How `python scripts/train_agents.py` makes the champions in agents/."""
