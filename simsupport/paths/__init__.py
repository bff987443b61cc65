"""Penalised regression paths, their cross-validation, and the recovery interval."""
