"""The error rates of classifiers on a table. `solver.solve_classes` is the entry point.

A learner sees each row through the kernel's features √λ_k ψ_k, and its label as the columns of ±1 that `RowClasses`
gives. Every fit is then scored on every row of the table.
"""
