"""Engines: networks and episode seeds go in, returns and lengths come out. No evolution here."""
