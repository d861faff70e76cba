"""What each unary RPC means."""
