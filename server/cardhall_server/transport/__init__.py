"""gRPC and REST. Each decodes a request, calls the service, and encodes the answer."""
