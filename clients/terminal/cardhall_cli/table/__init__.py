"""A table in the terminal. It calls the public API like any client, and holds no rules."""
