"""Retrievers in front of a solver, and what becomes of the needle in them."""
