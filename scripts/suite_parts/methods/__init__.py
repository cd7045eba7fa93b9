"""The methods. Each searches a `Problem`, and offers its answers to a `Curve` as it goes."""
