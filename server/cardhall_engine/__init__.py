"""Cardhall's games, bots and tables, with no Redis, network, clock or metrics.

The modules inside this package are private.
"""
