"""CLIME's linear programme, and the whiteners built on it."""
