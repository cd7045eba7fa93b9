"""What a run leaves on disk. docs/files.md describes the formats."""
