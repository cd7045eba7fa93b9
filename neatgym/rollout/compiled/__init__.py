"""The compiled engine: networks and environment in one kernel."""
