"""The REST transport, with Server-Sent Events and the browser table."""
