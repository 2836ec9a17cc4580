"""Measurements of speed, memory and statistical power. See docs/benchmarks.md."""
