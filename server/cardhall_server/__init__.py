"""The Cardhall server. Its public surface is the API and the `cardhall` command, not this code."""
