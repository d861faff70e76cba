"""The twin-game checks. A twin is the same game with the cards that a viewer may not know changed
at random. If the viewer can tell a game from its twin, the rules leak a secret."""

from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, Final

from google.protobuf.message import Message

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall_engine.games.oracle import Oracle, marked_cards
from cardhall_engine.games.rules import ALL_SEEING, WATCHER
from cardhall_engine.testing.random_games import RandomGame, Step, require, require_same

_DISGUISES: Final = 2000
"""How many twins are drawn in search of one in which a move reveals the same."""
_ILLEGAL_TWINS: Final = 10


def no_view_shows_a_hidden_card(game: RandomGame) -> None:
    for state in game.states[:-1]:
        for viewer in WATCHER, game.chance.choice(game.seats):
            twin, leak = game.twin(state, viewer), f"{_name(viewer)} can see a hidden card in"
            require_same(
                game.view(twin, viewer), seen := game.view(state, viewer), f"{leak} the view"
            )
            _require_no_seed(game, seen)
            require_same(game.rules.to_act(twin), game.rules.to_act(state), f"{leak} to_act")


def no_event_shows_a_hidden_card(game: RandomGame) -> None:
    for step in game.moves:
        state, seat, move, after = step
        for viewer in WATCHER, game.chance.choice(game.seats):
            if not game.rules.to_act(after):
                continue
            _require_no_seed(game, seen := game.event(state, seat, move, viewer))
            if found := _twin_play(game, step, viewer):
                require_same(
                    game.event(found[0], seat, found[1], viewer),
                    seen,
                    f"{_name(viewer)} can see a hidden card in an event of seat {seat}",
                )


def a_move_said_to_disclose_nothing_is_the_same_whatever_is_hidden(game: RandomGame) -> None:
    for state, seat, move, _ in game.moves:
        if not game.rules.discloses(game.rules.play(state, seat, move)[1]):
            for viewer in WATCHER, seat:
                twin, problem = game.twin(state, viewer), "discloses is False for a telling move"
                require(not game.refusal(twin, seat, move), problem)
                seen = game.event(state, seat, move, viewer)
                require_same(game.event(twin, seat, move, viewer), seen, problem)


def no_refusal_or_legal_move_depends_on_a_hidden_card(game: RandomGame) -> None:
    rules = game.rules
    for state, seat, _, _ in game.some(game.moves, 4):
        twin, leak = game.twin(state, seat), f"seat {seat} can learn of a hidden card from"
        require_same(
            rules.legal_moves(twin, seat), rules.legal_moves(state, seat), f"{leak} legal_moves"
        )
        for move in game.some(game.candidates(), 100):
            refusal = game.refusal(state, seat, move)
            require_same(game.refusal(twin, seat, move), refusal, f"{leak} a refusal")


def a_position_shows_only_after_the_end(game: RandomGame) -> None:
    rules, waiting = game.rules, Game()
    public = deepcopy(rules.options(game.created))
    if rules.has_position(game.created):
        public.ClearField("position")
    rules.show_options(game.created, waiting)
    shown_options = getattr(game.own(waiting), "options", public)
    require_same(shown_options, public, "a table that has not started shows the wrong options")
    for viewer in WATCHER, *game.seats, ALL_SEEING:
        shown = Event.Created()
        rules.show_created(game.created, viewer, shown)
        if viewer == ALL_SEEING:
            require(
                rules.has_position(shown) != bool(game.seed),
                "parse_options drops or adds a position",
            )
            problem = "parse_options changes options that it has already made clean"
            require_same(rules.options(shown), rules.options(game.created), problem)
        else:
            require_same(rules.options(shown), public, f"{_name(viewer)} sees the wrong options")


def secrets_are_found(games: Sequence[RandomGame]) -> None:
    """If every twin equalled its game, the other checks would pass whatever the rules showed."""
    differs = (game.twin(state, WATCHER) != state for game in games for state in game.states)
    require(
        not games[0].oracle.has_secrets or any(differs),
        "no hidden card was found: write Oracle.hidden, or set Oracle.has_secrets to False",
    )
    game, oracle = games[0], type(games[0].oracle)
    by_default = oracle.hidden is Oracle.hidden and oracle.disguised is Oracle.disguised
    if (
        by_default
        and game.oracle.has_secrets
        and isinstance(dealt := game.own(game.states[0]), Message)
    ):
        unseen = Counter(marked_cards(dealt)) - Counter(
            marked_cards(game.view(game.states[0], WATCHER))
        )
        unseen -= Counter(card for place in game.oracle.hidden(dealt, WATCHER) for card in place)
        require(
            not unseen,
            f"a watcher cannot see {unseen.total()} dealt cards outside `hands` and `deck`, "
            "so no test would notice if they leaked: write Oracle.hidden",
        )


def _require_no_seed(game: RandomGame, seen: Message) -> None:
    shown = game.seed and game.seed.encode() in seen.SerializeToString()
    require(not shown, f"the seed, from which every card follows, is shown in:\n\n{seen}")


def _twin_play(game: RandomGame, step: Step, viewer: int) -> tuple[Any, Move] | None:
    """Returns a twin with a legal move that may tell the viewer no more than the real move does."""
    oracle, seat, illegal = game.oracle, step.seat, 0
    state, after, move = game.own(step.state), game.own(step.after), game.own(step.move)
    revealed = oracle.revealed(state, seat, move, viewer)
    for _ in range(_DISGUISES):
        own, own_move = oracle.disguised_play(state, after, seat, move, viewer, game.chance)
        if oracle.revealed(own, seat, own_move, viewer) == revealed:
            twin, twin_move = game.with_own(step.state, own), game.wrapped(own_move)
            if not game.refusal(twin, seat, twin_move):
                return twin, twin_move
            if (illegal := illegal + 1) == _ILLEGAL_TWINS:
                break
    return None


def _name(viewer: int) -> str:
    return f"seat {viewer}" if viewer else "a watcher"


ALL: Final = (
    no_view_shows_a_hidden_card,
    no_event_shows_a_hidden_card,
    a_move_said_to_disclose_nothing_is_the_same_whatever_is_hidden,
    no_refusal_or_legal_move_depends_on_a_hidden_card,
    a_position_shows_only_after_the_end,
)
