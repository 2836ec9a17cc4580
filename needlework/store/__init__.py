"""The run folder. Its format is described in docs/run-formats.md."""
