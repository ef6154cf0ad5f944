"""The computation behind the bound `sharp`. `docs/sharp.md` gives its proof and its symbols.

The bias and the variance are each at most a statistic of the training inputs, wherever the Gram matrix G lies above a
floor. This package chooses the floors and the statistics, and computes each statistic's mean and standard deviation.
"""
