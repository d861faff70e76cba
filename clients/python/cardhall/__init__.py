"""The Python client for Cardhall, a game server for Shift and Gridlock.

Start with `Client` or `AsyncClient`. They take and return the messages of `cardhall.v1`, of
which the most used are also here. `shift` and `gridlock` build moves.
"""

from cardhall import gridlock, shift
from cardhall._blocking import Client, Player
from cardhall._client import AsyncClient
from cardhall._player import AsyncPlayer
from cardhall._requests import bot, open_seat
from cardhall.errors import (
    CardhallError,
    ClientClosed,
    DeadlineExceeded,
    FailedPrecondition,
    GameFull,
    GameNotStarted,
    GameOver,
    IllegalMove,
    InvalidRequest,
    NotFound,
    NotYourTurn,
    OutcomeUnknown,
    PermissionDenied,
    RequestIdReused,
    ResourceExhausted,
    SeatResigned,
    ServerError,
    Unauthenticated,
    Unavailable,
    VersionConflict,
)
from cardhall.v1.event_pb2 import Cause, Event
from cardhall.v1.game_pb2 import (
    Bot,
    Game,
    GameKind,
    Move,
    OnTimeout,
    Outcome,
    Reason,
    Result,
    SeatSpec,
    Status,
    Visibility,
)
from cardhall.v1.gridlock_pb2 import GridlockOptions
from cardhall.v1.shift_pb2 import End, ShiftOptions, Suit

__all__ = [
    "AsyncClient",
    "AsyncPlayer",
    "Bot",
    "CardhallError",
    "Cause",
    "Client",
    "ClientClosed",
    "DeadlineExceeded",
    "End",
    "Event",
    "FailedPrecondition",
    "Game",
    "GameFull",
    "GameKind",
    "GameNotStarted",
    "GameOver",
    "GridlockOptions",
    "IllegalMove",
    "InvalidRequest",
    "Move",
    "NotFound",
    "NotYourTurn",
    "OnTimeout",
    "Outcome",
    "OutcomeUnknown",
    "PermissionDenied",
    "Player",
    "Reason",
    "RequestIdReused",
    "ResourceExhausted",
    "Result",
    "SeatResigned",
    "SeatSpec",
    "ServerError",
    "ShiftOptions",
    "Status",
    "Suit",
    "Unauthenticated",
    "Unavailable",
    "VersionConflict",
    "Visibility",
    "bot",
    "gridlock",
    "open_seat",
    "shift",
]
