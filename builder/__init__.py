"""Turns a task's spec into cases. The public way in is `python -m builder`."""
