"""The built-in compiled tasks."""
