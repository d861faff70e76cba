"""Bringing a worker up and down: its ports, its own Redis if it needs one, and its drain."""


class CannotStart(Exception):
    """Something that the operator has to put right. The message is one plain line."""
