"""The three ways of solving a cell. Each gives NaN where it cannot keep the accuracy contract."""
