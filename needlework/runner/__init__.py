"""Sends cases to solvers and stores what comes back."""
