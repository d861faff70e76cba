"""Build tooling: writes the OpenAPI document from the protos."""
