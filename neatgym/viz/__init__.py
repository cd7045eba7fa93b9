"""Drawings, plots, replays and reports. matplotlib and pygame load only when they are needed."""
