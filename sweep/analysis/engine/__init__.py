"""The tools on which every analysis is built: lazy maps over a cube's grid, and the ranking of their values."""
