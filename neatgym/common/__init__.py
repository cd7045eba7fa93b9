"""Helpers that know nothing of networks or environments: files, schemas, numbers and text."""
