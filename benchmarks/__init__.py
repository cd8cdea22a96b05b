"""Benchmarks. `python scripts/benchmark.py` runs them, and `docs/performance.md` has the results."""
