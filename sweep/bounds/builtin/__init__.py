"""The built-in bounds and predictions. Each file declares one as `BOUND`, and `sweep.bounds.registry` finds it.

`Setting` defines the symbols that the formulas share, and `docs/bounds.md` writes the formulas out.
"""
