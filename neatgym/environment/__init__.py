"""A user's environment: making, checking and recording it, and its spaces and scaling."""
