"""Exact solutions: the walk down the grid, working sets and the KKT certificate."""
