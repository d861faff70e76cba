"""A gRPC server that answers from a script, for what a real worker does only by bad luck."""

import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_status.rpc_status import to_status

from cardhall.v1 import service_pb2, service_pb2_grpc
from tests.harness.ports import HOST


def status(code, reason, retry_after=None):
    failure = status_pb2.Status(code=grpc.StatusCode[code].value[0], message=reason.lower())
    failure.details.add().Pack(error_details_pb2.ErrorInfo(reason=reason, domain="cardhall"))
    if retry_after is not None:
        retry = error_details_pb2.RetryInfo()
        retry.retry_delay.FromMilliseconds(round(retry_after * 1000))
        failure.details.add().Pack(retry)
    return failure


RECEIVE = "wait for a request on Play"


@dataclass
class Heard:
    rpc: str
    request: object
    time: float


class ScriptedServer:
    """Each call takes the next script: messages to send, and perhaps a status to end with."""

    def __init__(self):
        self.scripts = deque()
        self.heard = []
        self._server = grpc.server(ThreadPoolExecutor(4))
        service_pb2_grpc.add_GameServiceServicer_to_server(self, self._server)
        self.address = f"{HOST}:{self._server.add_insecure_port(f'{HOST}:0')}"

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop(None).wait()

    def then(self, *steps):
        self.scripts.append(steps)
        return self

    @property
    def requests(self):
        return [heard.request for heard in self.heard]

    def __getattr__(self, rpc):
        method = service_pb2.DESCRIPTOR.services_by_name["GameService"].methods_by_name[rpc]

        def handle(request, context):
            answers = self._answer(rpc, request, context)
            return answers if method.server_streaming else next(answers)

        return handle

    def _answer(self, rpc, request, context):
        def hear():
            received = next(request) if rpc == "Play" else request
            self.heard.append(Heard(rpc, received, time.monotonic()))

        hear()
        for step in self.scripts.popleft():
            if step is RECEIVE:
                hear()
            elif isinstance(step, status_pb2.Status):
                context.abort_with_status(to_status(step))
            else:
                yield step
