"""Ports that stay a test's own while the process that listens on them restarts."""

import random
import socket

HOST = "127.0.0.1"

# Below every system's ephemeral range, so no outgoing connection takes one, and above the
# defaults of the programs under test.
_CANDIDATES = range(12_000, 26_000)
_chance = random.SystemRandom()
_claims = {}


def claim_port():
    """A free TCP port that no other test run will pick until `release_port` or our exit.

    The claim is a UDP socket of the same number: exclusive across processes, invisible to TCP,
    and dropped by the kernel however this process ends.
    """
    for port in _chance.sample(_CANDIDATES, 200):
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind((HOST, port))
            with socket.socket() as probe:
                probe.bind((HOST, port))
        except OSError:
            claim.close()
        else:
            _claims[port] = claim
            return port
    raise RuntimeError(f"found no free port in {_CANDIDATES}")


def release_port(port):
    if claim := _claims.pop(port, None):
        claim.close()
