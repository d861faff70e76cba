"""Every message and enum of the API. The modules here are generated from `protos/cardhall/v1`."""

# ruff: noqa: F403
from cardhall.v1.event_pb2 import *
from cardhall.v1.game_pb2 import *
from cardhall.v1.gridlock_pb2 import *
from cardhall.v1.service_pb2 import *  # type: ignore[assignment, unused-ignore]
from cardhall.v1.shift_pb2 import *

del DESCRIPTOR  # noqa: F821 (each module has its own)
