"""`Trainer`, and the parts of a generation: the race, the champion, "solved", drift and budgets."""
