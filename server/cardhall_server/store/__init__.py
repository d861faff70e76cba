"""Redis, in the domain's terms. docs/storage.md describes what is kept and where.

From the bottom up: a `link` is one connection, the `topology` says which node holds a
partition, `nodes` runs a script there come what may, and the other modules are what the
scripts mean.
"""
