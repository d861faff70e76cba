import type { Event, Game } from "cardhall-client";
import type { Flight } from "../../cards/Flights.js";
import { moveOf } from "./view.js";

// A cell's spot is its name, and the spot of a card in the viewer's hand is that card.
export const DECK = "deck";
export const PILE = "pile";
export const seatSpot = (seat: number) => `seat ${seat}`;

export function flights(event: Event, game: Game): Flight[] {
  const { move, drawn } = moveOf(event);
  const held = (card: string) => (event.seat === game.viewerSeat ? card : seatSpot(event.seat));
  const action = move?.action;
  switch (action?.case) {
    case "swap": {
      const { first, second } = action.value;
      return [
        { from: first, to: second },
        { from: second, to: first },
      ];
    }
    case "replace":
      return [
        { from: held(action.value.card), to: action.value.cell },
        { from: action.value.cell, to: PILE },
        { from: DECK, to: held(drawn) },
      ];
    case "draw":
      return [{ from: DECK, to: held(drawn) }];
    case "discard":
      return [{ from: held(action.value.card), to: PILE }];
    default:
      return [];
  }
}
