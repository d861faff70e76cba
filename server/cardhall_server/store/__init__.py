"""What is kept in Redis, in the domain's terms. docs/storage.md has the keys and values."""
