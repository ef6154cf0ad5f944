"""The three ways of solving a cell. Each returns `Cells`, and declines with NaN where it cannot be accurate enough."""
