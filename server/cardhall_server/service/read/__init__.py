"""Reads that are too long for one step."""
