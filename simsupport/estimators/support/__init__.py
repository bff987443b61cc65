"""SupportSelector and its parts."""
