"""Two games that differ only in what a viewer may not know look the same to that viewer."""

import hashlib
import time
from contextlib import ExitStack

import pytest

from tests.harness.callers import Refused
from tests.harness.identity import new_player
from tests.harness.playing import watch
from tests.harness.tables import (
    DRAW,
    OPEN,
    ROTATE,
    SWAP,
    Table,
    gridlock_position,
    players,
    secret,
    shift_position,
)
from tests.harness.wait import until


def gridlock(**move):
    return {"gridlock": move}


def shift(**move):
    return {"shift": move}


# Seat 1 holds the same in both games of a pair, and every move is legal in both.
TWINS = {
    "gridlock": (
        gridlock_position(second="7S 8S 7H 8H", deck="AH 3H 5H QH"),
        gridlock_position(second="7S 10C AD 3D", deck="5D 3H QC 7D"),
        [
            (1, SWAP),
            (2, DRAW),
            (2, gridlock(discard={"card": "7S"})),
            (1, gridlock(replace={"cell": "e5", "card": "AS"})),
            (2, DRAW),
        ],
    ),
    "shift": (
        shift_position("HSCDHSCD", "HSCDHSCD", "CSHDHSDC"),
        shift_position("HSCDHSCD", "DCSHDCHS", "CDHSDCSH"),
        [
            (1, ROTATE),
            (2, shift(swipe={"target": 3, "suit": "SUIT_CLUBS"})),
            (3, shift(give={"end": "END_LEFT"})),
            (2, shift(place={"end": "END_LEFT"})),
            (3, shift(place={"end": "END_RIGHT"})),
        ],
    ),
}
PROBES = [
    gridlock(replace={"cell": "a1", "card": "8S"}),
    gridlock(discard={"card": "AH"}),
    shift(give={"end": "END_RIGHT"}),
]
HOUR = {"seconds": 3600}
VARYING = {
    "game_id",
    "cursor",
    "next_page_token",
    "deal_commitment",
    "deadline",
    "time_left",
    "away_since",
    "claimable_time",
    "player_id",
}


def without_ids_and_times(message):
    if isinstance(message, Refused):
        return message.args
    for field, value in message.ListFields():
        if field.name in VARYING or field.name.endswith("time"):
            message.ClearField(field.name)
        elif field.message_type:
            for part in value if field.is_repeated else [value]:
                without_ids_and_times(part)
    return message


def all_that_is_heard(table, viewer, moves):
    heard = []
    probes = [] if viewer == table[2] else PROBES  # Their holder could really play these cards.
    with ExitStack() as streams:
        # A move over WebSocket connects its seat for a time. With every seat connected throughout,
        # presence never changes, and each message is a move.
        for seat in table.tokens:
            watch(streams, table[seat])
        stream = streams.enter_context(viewer.StreamState(include_legal_moves=True))
        heard.append(next(stream))
        first_cursor = heard[0].cursor
        for seat, move in moves:
            response = table[seat].move(move)
            heard += [response] if viewer == table[seat] else []
            told = next(stream)
            assert told.game.version == response.game.version
            heard += [
                told,
                viewer.GetGame(include_legal_moves=True),
                viewer.GetGame(at_version=response.game.version - 1),
                viewer.ListEvents(),
                viewer.attempt("StreamState", cursor=first_cursor),
                *(viewer.attempt("SubmitMove", move=probe) for probe in probes),
            ]
    return [without_ids_and_times(message) for message in [table.created.game, *heard]]


@pytest.mark.parametrize("kind", TWINS)
@pytest.mark.parametrize(
    ("viewer", "can_tell"),
    [
        pytest.param(lambda table: table[1], False, id="another seat"),
        pytest.param(lambda table: table.watcher, False, id="watcher"),
        pytest.param(lambda table: table.operator, False, id="key"),
        pytest.param(lambda table: table[2], True, id="the holder"),
    ],
)
def test_only_their_holder_can_tell_hidden_cards_apart(any_api, kind, viewer, can_tell):
    *positions, moves = TWINS[kind]
    tables = [Table(any_api, **{kind: position}) for position in positions]
    one, other = (all_that_is_heard(table, viewer(table), moves) for table in tables)
    assert (one != other) == can_tell


def heard_while_seats_change(api, kind, position, role, ending):
    """Seat 2 is never the viewer's, and never has a move to make for which a bot could choose."""
    others = [] if kind == "gridlock" else players(1)
    terms = {"allow_hints": True, "wait": {"time": HOUR}, "clock": {"bank": HOUR}, "first_seat": 1}
    options = position | ({"skip_arranging": True} if kind == "shift" else {})
    table = Table(api, seats=[*players(1), OPEN, *others], **{kind: options}, **terms)
    player = new_player()
    changes = [lambda: table.host.AssignSeat(seat=2, occupant=OPEN | {"name": "For South"})]
    if ending == "called off":
        changes.append(table.host.EndGame)
    else:
        changes += [
            table.host.StartGame,
            table.operator.PauseGame,
            table.operator.ResumeGame,
            lambda: table.assign(2, {"name": "South"}).event,
            lambda: table[2].SetAutoplay(bot="BOT_STRONG").event,
            lambda: table[2].SetAutoplay().event,
            lambda: table.assign(2, {"name": "West", "player_id": player}).event,
            lambda: table.assign(2, {"name": "South"}).event,
            lambda: table.operator.ErasePlayer(player_id=player),
        ]
    viewer, heard = role(table), []
    with viewer.StreamState(include_legal_moves=True) as stream:
        next(stream)
        for version, change in enumerate(changes, start=1):
            heard += [change(), next(stream), viewer.GetGame(include_legal_moves=True)]
            heard += [viewer.GetGame(at_version=version), viewer.ListEvents()]
    return [without_ids_and_times(message) for message in heard]


@pytest.mark.parametrize("kind", TWINS)
@pytest.mark.parametrize("ending", ["called off", "in play"])
@pytest.mark.parametrize(
    "role",
    [lambda table: table[1], lambda table: table.host, lambda table: table.operator],
    ids=["another seat", "host", "key"],
)
def test_no_change_to_a_table_tells_hidden_cards_apart(rpc, kind, ending, role):
    one, other = (
        heard_while_seats_change(rpc, kind, twin, role, ending) for twin in TWINS[kind][:2]
    )
    assert one == other


def heard_as_people_come(api, kind, position, role):
    options = position | ({"skip_arranging": True} if kind == "shift" else {})
    seats = [seat | {"reserved": True} for seat in players(2 if kind == "gridlock" else 3)]
    table = Table(api, seats=seats, **{kind: options}, join_code=True)
    viewer, found = role(table), table.watcher.ResolveCode(code=table.created.join_code)
    assert {field.name for field, _ in found.ListFields()} == {"game_id", "invite_token"}
    heard = []
    for seat in table.tokens:
        joined = table[seat].JoinGame().game
        heard += [joined] if viewer == table[seat] else []
        heard += [viewer.GetGame(include_legal_moves=True), viewer.ListEvents()]
    return [without_ids_and_times(message) for message in heard]


@pytest.mark.parametrize("kind", TWINS)
@pytest.mark.parametrize("role", [lambda table: table[1], lambda table: table.guest])
def test_no_code_or_reserved_seat_tells_hidden_cards_apart(rpc, kind, role):
    one, other = (heard_as_people_come(rpc, kind, twin, role) for twin in TWINS[kind][:2])
    assert one == other


@pytest.mark.parametrize("change", ["dropped", "forfeited"])
def test_starting_short_tells_a_watcher_nothing_of_the_deal(rpc, change):
    """Shift shows a watcher no card, so two deals must look the same."""
    wait = {"time": HOUR if change == "dropped" else {"seconds": 1}, "forfeit": True}
    tables = [
        Table(rpc, shift={}, seats=[OPEN, *players(3)], first_seat=2, wait=wait) for _ in range(2)
    ]
    heard = []
    for table in tables:
        if change == "dropped":
            table.host.StartGame(drop_open_seats=True)
        # Three seats are left to arrange, once the server has arranged for a no-show.
        until(lambda table=table: len(table.watcher.game().to_act) == 3)
        told = table.host.GetGame(), table.host.GetGame(at_version=1), table.host.ListEvents()
        heard.append([without_ids_and_times(message) for message in told])
    assert heard[0] == heard[1]


def test_neither_presence_nor_a_claim_tells_hidden_cards_apart(rpc):
    """The game has three seats, so that it goes on after the claim."""
    terms = {"first_seat": 2, "away_time": {"seconds": 5}}
    tables = [
        Table(rpc, shift=position | {"skip_arranging": True}, **terms)
        for position in TWINS["shift"][:2]
    ]
    time.sleep(5.1)

    def heard_at(table):
        with table[1].StreamState() as stream, table[3].StreamState() as other:
            heard = [next(stream)]
            next(other)
            heard.append(next(stream))
            for seat in 3, 2:
                heard.append(
                    table[1].attempt("ClaimTimeout", seat=seat, action="ON_TIMEOUT_RESIGN")
                )
            heard += [next(stream), table[1].GetGame(), table[1].ListEvents()]
        assert heard[-1].events[-1].claimed_by == 1
        return [without_ids_and_times(message) for message in heard]

    assert heard_at(tables[0]) == heard_at(tables[1])


@pytest.mark.parametrize("kind", TWINS)
def test_a_table_called_off_before_its_start_never_shows_its_seed(api, kind):
    table = Table(api, seats=[*players(2), OPEN], seed=(seed := secret()), **{kind: {}})
    heard = [table.host.EndGame(), table[1].game(), table[1].game(at_version=1), table[1].events()]
    assert seed not in str(heard)
    assert "hands" not in str(heard)


def test_no_card_shows_before_the_start(api):
    views = [
        without_ids_and_times(Table(api, gridlock={}, seats=[*players(1), OPEN])[1].game())
        for _ in range(2)
    ]
    assert views[0] == views[1]
    assert not views[0].gridlock.board


def test_the_seed_shows_only_at_the_end_and_matches_the_commitment(api):
    table = Table(api, gridlock={})
    during = [table.created, table[1].GetGame(), table.operator.ListEvents()]
    game = table[1].Resign().game
    commitment = hashlib.sha256(game.deal_seed.encode()).hexdigest()
    assert commitment == table.created.game.deal_commitment
    assert not any(game.deal_seed in str(message) for message in during)


def test_a_chosen_seed_repeats_the_deal_and_stays_hidden(api):
    seed = secret()
    one, same, other = (Table(api, gridlock={}, seed=s)[1] for s in (seed, seed, "other"))
    game = one.game()
    assert game.gridlock == same.game().gridlock != other.game().gridlock
    assert (game.preset, game.deal_commitment) == (True, "")
    assert seed not in f"{game}{one.events()}"


def test_a_finished_game_hides_nothing(api):
    table = Table(api)
    table[1].move(DRAW)
    table[1].Resign()
    created, drew, _ = table.watcher.events()
    assert created.created.gridlock.position.deck == ["AH", "3H", "5H", "QH"]
    assert drew.gridlock.drawn == "AH"
    view = table.watcher.game().gridlock
    assert (view.hands[1].cards, view.deck) == (["7S", "8S", "7H", "8H"], ["3H", "5H", "QH"])
