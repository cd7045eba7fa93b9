"""The tasks of the experiments. Each turns settings and a seed into the `Outcome` of one run."""
