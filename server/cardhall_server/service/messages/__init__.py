"""The API's messages: checking a request, and building a response."""
