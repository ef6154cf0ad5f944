"""Estimates of a sweep's memory and time, made without building a kernel.

Their constants are measured. `python -m benchmarks.planning` compares them with real runs.
"""
