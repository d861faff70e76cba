"""HTTP: REST, Server-Sent Events, WebSocket, the browser table and the admin port."""
