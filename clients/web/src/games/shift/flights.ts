import { End, type Event, type Game } from "cardhall-client";
import type { Flight } from "../../cards/Flights.js";
import { handSpot, moveOf, TRANSIT, viewOf } from "./view.js";

export function flights(event: Event, game: Game): Flight[] {
  const { move, asker } = moveOf(event);
  const size = viewOf(game).hands[event.seat - 1]?.size ?? 0;
  const at = (index: number) => handSpot(event.seat, index);
  /** Every card of the hand, given where each one was. */
  const hand = (source: (index: number) => string) =>
    Array.from({ length: size }, (_, index) => ({ from: source(index), to: at(index) }));

  const action = move?.action;
  switch (action?.case) {
    case "rotate": {
      const { fromEnd, count } = action.value;
      const by = fromEnd === End.LEFT ? count : size - count;
      return hand((index) => at((index + by) % size));
    }
    case "give": {
      const left = action.value.end === End.LEFT;
      const closing = hand((index) => at(left ? index + 1 : index));
      return [...closing, { from: at(left ? 0 : size), to: TRANSIT }];
    }
    case "place": {
      const left = action.value.end === End.LEFT;
      const pushes = event.seat === asker;
      const by = left ? -1 : Number(pushes);
      const moved = hand((index) => (index === (left ? 0 : size - 1) ? TRANSIT : at(index + by)));
      return pushes ? [...moved, { from: at(left ? size - 1 : 0), to: TRANSIT }] : moved;
    }
    default:
      return [];
  }
}
