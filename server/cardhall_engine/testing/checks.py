"""Checks that a game's rules agree with themselves, and survive storing and replaying."""

from collections import Counter
from copy import deepcopy
from typing import Final

from cardhall.v1.game_pb2 import REASON_ABANDONED, RESULT_LOSS, RESULT_NONE
from cardhall_engine.bots import BOTS
from cardhall_engine.exports import Record
from cardhall_engine.games import GAMES
from cardhall_engine.games.rules import ALL_SEEING
from cardhall_engine.state import sample, start
from cardhall_engine.testing.random_games import RandomGame, require, require_same


def cards_are_conserved(game: RandomGame) -> None:
    first, *later = (Counter(game.cards(state)) for state in game.states)
    require(first, "no card was found: mark the fields that hold cards, or write Oracle.cards")
    for step, cards in enumerate(later, 1):
        lost, gained = [*(first - cards).elements()], [*(cards - first).elements()]
        require(cards == first, f"by step {step}, the game has lost {lost} and gained {gained}")


def a_move_is_accepted_exactly_when_legal_and_changes_no_earlier_state(game: RandomGame) -> None:
    for state, seat, played, _ in game.some(game.moves, 2):
        own = game.own(state)
        before, moves = deepcopy(own), game.rules.legal_moves(state, seat)
        legal = {move.SerializeToString() for move in moves}
        require(len(moves) == len(legal), "legal_moves lists a move twice")
        require(played.SerializeToString() in legal, f"legal_moves lacks {game.own(played)}")
        for move in *moves, *game.candidates():
            listed, refusal = move.SerializeToString() in legal, game.refusal(state, seat, move)
            allowed = listed or game.oracle.is_unlisted(own, seat, game.own(move))
            if allowed and refusal:
                raise AssertionError(f"a legal move is refused with {refusal}: {game.own(move)}")
            if not (allowed or refusal):
                raise AssertionError(f"a move that is not listed is accepted: {game.own(move)}")
        for move in game.some(moves, 20):
            require_same(game.rules.parse(move), move, "parse changes a legal move")
        require_same(game.own(state), before, "trying moves changed an earlier state")


def only_a_move_changes_the_state(game: RandomGame) -> None:
    """A worker shares one state among its readers, so a change would show on that worker alone."""
    rules, chance = game.definition.own, game.chance
    for state, seat, _, _ in game.some(game.moves, 5):
        own, view = rules.decode(stored := rules.encode(game.own(state))), rules.view_type()
        for method, arguments in (
            ("to_act", ()),
            ("legal_moves", (seat,)),
            ("forced_move", (seat, chance)),
            ("scores", ()),
            ("outcome", ()),
            ("turn_number", ()),
            ("show", (view,)),
            ("reveal", (seat, view)),
        ):
            getattr(rules, method)(own, *arguments)
            require_same(own, rules.decode(stored), f"{method} changes the state that it is given")


def a_stored_state_comes_back_the_same(game: RandomGame) -> None:
    """The table goes on from a state as it was read back, so this asks the rules directly."""
    rules = game.definition.own
    fresh = [rules.start(game.rules.setup(game.created, game.seed))]
    fresh += (rules.play(game.own(s.state), s.seat, game.own(s.move))[0] for s in game.moves)
    for own in fresh:
        require_same(rules.decode(rules.encode(own)), own, "a state does not survive storing")
    for state in game.some(game.states, 10):
        stored = game.rules.decode(game.rules.encode(state))
        require_same(stored, state, "a state does not survive storing")


def the_same_seed_and_moves_give_the_same_game(game: RandomGame) -> None:
    problem = "the rules take chance from somewhere other than the seed"
    require_same(game.rules.start(game.created, game.seed), game.states[0], problem)
    for state, seat, move, after in game.moves:
        again, event = game.rules.play(state, seat, move)
        require_same(again, after, problem)
        require_same(game.rules.move_of(event), move, "an event does not record its move")
        whole = game.event(state, seat, move, ALL_SEEING)
        require_same(whole, game.own(event), "an event is not shown whole after the game")


def a_game_ends_with_a_result_for_every_seat(game: RandomGame) -> None:
    early = any(game.rules.outcome(state) for state in game.states[:-1])
    require(not early, "the game has an outcome while a seat must still act")
    turns = [game.rules.turn_number(state) for state in game.states]
    require(turns == sorted(turns), f"the turn number goes back: {turns}")
    require(turns[-1] <= game.created.max_turns, "the game outlasts its turn limit")
    outcome = game.rules.outcome(game.end)
    results = outcome.results if outcome else ()
    require_same([each.seat for each in results], list(game.seats), "a seat has no result")
    losers = {each.seat for each in results if each.result == RESULT_LOSS}
    require(losers.issuperset(game.resigned), "a seat that resigned does not lose")
    require(len(losers) < len(game.seats) or len(game.seats) == 1, "every seat loses")


def a_game_that_is_stopped_has_no_result(game: RandomGame) -> None:
    rules = game.rules
    for state in game.some(game.states[:-1], 3):
        stopped = rules.decode(rules.encode(rules.stop(state, REASON_ABANDONED)))
        outcome = rules.outcome(stopped)
        found = outcome and (outcome.winner, outcome.reason, {r.result for r in outcome.results})
        require_same(found, (0, REASON_ABANDONED, {RESULT_NONE}), "a stopped game has a result")
        require(not rules.to_act(stopped), "a seat must act in a stopped game")


def the_bots_play_a_game_that_can_be_verified(game: RandomGame) -> None:
    """Also samples the game, if its rules can. Bots are slow, so only two games are played."""
    definition, chance = game.definition, game.chance
    if game.number >= 2:
        return
    with GAMES.offering(definition.name, type(definition.own)):
        options, bots = definition.options(**game.variants), list(definition.bots)
        state = start(options, len(game.seats), f"seed {game.number}", max_turns=60)
        while state.to_act:
            view, events = state.view(), state.events()
            if definition.writes("sample"):
                guess = game.own(sample(view, events, chance).view(view.viewer_seat))
                require_same(guess, game.own(view), "a sample looks different to its viewer")
            state = state.play(BOTS[bots[state.version % len(bots)]](view, events, chance))
        Record(state.view(0), state.events(0)).states()


ALL: Final = (
    cards_are_conserved,
    a_move_is_accepted_exactly_when_legal_and_changes_no_earlier_state,
    only_a_move_changes_the_state,
    a_stored_state_comes_back_the_same,
    the_same_seed_and_moves_give_the_same_game,
    a_game_ends_with_a_result_for_every_seat,
    a_game_that_is_stopped_has_no_result,
    the_bots_play_a_game_that_can_be_verified,
)
