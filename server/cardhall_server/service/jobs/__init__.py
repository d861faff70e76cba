"""What the server does unasked: timeouts, expiry and bots' turns."""
