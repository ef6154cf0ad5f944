"""Matrix factorisations and recurrences that the solvers share."""
