"""Sparse forms of sliced inverse regression."""
