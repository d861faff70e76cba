"""Callers that misbehave below the level of any client library."""

import socket
from contextlib import suppress

import grpc

from cardhall.v1.service_pb2_grpc import GameServiceStub
from tests.harness.ports import HOST


def send(cleanup, port, data=b""):
    """A connection that has sent `data`, and whose small window fills as soon as it stops
    reading."""
    connection = cleanup.enter_context(socket.socket())
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    connection.settimeout(30)
    connection.connect((HOST, port))
    connection.sendall(data)
    return connection


def read_all(connection):
    """All that the server says before it closes the connection."""
    said = b""
    with suppress(ConnectionResetError):
        while more := connection.recv(1 << 16):
            said += more
    return said


def head(verb, target, **headers):
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([f"{verb} {target} HTTP/1.1", "host: test", *lines, "", ""]).encode()


def upgrade(**headers):
    """The handshake of a Play stream over WebSocket."""
    headers |= {"sec_websocket_key": "A" * 22 + "==", "sec_websocket_version": 13}
    return head("GET", "/v1/play", connection="upgrade", upgrade="websocket", **headers)


def frame(data, opcode=1):
    """A short WebSocket message, with a mask of zeros."""
    assert len(data) < 126
    return bytes([0x80 | opcode, 0x80 | len(data), 0, 0, 0, 0]) + data


def narrow_stub(cleanup, worker):
    """A gRPC stub whose streams take in 1 kB ahead of their reader, and no more."""
    narrow = {"http2.bdp_probe": 0, "http2.lookahead_bytes": 1024}
    return GameServiceStub(own_channel(cleanup, worker, **narrow))


def own_channel(cleanup, worker, **options):
    """A channel that shares its connection with no other."""
    options |= {"enable_http_proxy": 0, "use_local_subchannel_pool": 1}
    channel = grpc.insecure_channel(worker.grpc, [(f"grpc.{k}", v) for k, v in options.items()])
    return cleanup.enter_context(channel)
