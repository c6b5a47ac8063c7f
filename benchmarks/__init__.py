"""Ratios against peers, each from one run. `python -m benchmarks [name ...]` runs them."""
