"""HTTP: REST, Server-Sent Events, the browser table and the admin port."""
