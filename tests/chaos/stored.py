"""Reads a game straight from Redis, with no worker in between."""

from cardhall_server.store import codec
from cardhall_server.store.keys import Keys

_KEYS = Keys("cardhall")


def read_stored(history, client_for):
    """Completes a history. `client_for(key)` is a client of the primary that holds a key."""
    if not history.game_id:
        return
    keys = _KEYS.game(history.game_id)
    state_key, log_key = keys["state"], keys["events"]
    client = client_for(state_key)
    state, log = client.pipeline().get(state_key).lrange(log_key, 0, -1).execute()
    if state:
        history.state = codec.read_state(state).table.encode()
    history.log = []
    for entry in map(codec.read_entry, log):
        entry.event.time.FromMicroseconds(entry.time)
        history.log.append(entry.event)
