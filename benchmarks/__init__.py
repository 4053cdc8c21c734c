"""Whole-process timings of this project beside its peers. Run `python -m benchmarks --help`."""
