"""Bots for Gridlock."""
