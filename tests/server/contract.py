"""The OpenAPI document as a judge of responses."""

import json

from jsonschema import Draft202012Validator

from tests.harness.callers import ROUTES, server_sent_events


class Contract:
    """The served document, tightened so that a field which it does not mention is an error."""

    def __init__(self, wire):
        with wire.open("GET", "/openapi.json") as response:
            self.text = response.read()
        self.document = json.loads(self.text)
        for schema in self.document["components"]["schemas"].values():
            if schema["type"] == "object":
                schema["additionalProperties"] = False

    def operation(self, rpc):
        verb, path = ROUTES[rpc]
        return self.document["paths"][path.replace("{}", "{game_id}")][verb.lower()]

    def check(self, rpc, response):
        """Holds a response, or a stream's first event, against the document. Returns its JSON."""
        assert response.status < 500
        promised = self.operation(rpc)["responses"][str(response.status)]
        if "$ref" in promised:
            promised = self.document["components"]["responses"][promised["$ref"].split("/")[-1]]
        content = promised["content"][response.headers.get_content_type()]
        text = (
            next(server_sent_events(response))["data"] if "x-data" in content else response.read()
        )
        reply = json.loads(text)
        self.validate(reply, content.get("x-data") or content["schema"])
        return reply

    def validate(self, value, schema):
        Draft202012Validator(schema | {"components": self.document["components"]}).validate(value)
