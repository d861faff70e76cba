"""Bots for Shift."""
