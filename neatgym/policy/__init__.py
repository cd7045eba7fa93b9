"""Agents: `NeatPolicy`, `evaluate`, and the names of inputs and actions."""
