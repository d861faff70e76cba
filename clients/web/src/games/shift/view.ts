import { End, type Event, type Game, type ShiftEvent, type ShiftView, Suit } from "cardhall-client";
import type { Face } from "../../cards/Card.js";
import type { SuitName } from "../../cards/Pip.js";

export const viewOf = (game: Game) => game.view.value as ShiftView;

export const moveOf = (event: Event) => event.change.value as ShiftEvent;

/** The legal moves, each beside what it does. */
export function offersIn(game: Game) {
  return game.legalMoves.flatMap((move) =>
    move.game.case === "shift" ? [{ move, action: move.game.value.action }] : [],
  );
}

export type Offer = ReturnType<typeof offersIn>[number];

/** Undefined for a card that the viewer may not see. */
export function faceOf(suit: Suit | undefined): Face | undefined {
  return suit ? { suit: Suit[suit].toLowerCase() as SuitName } : undefined;
}

export const sideOf = (end: End) => (end === End.LEFT ? "left" : "right");

export const handSpot = (seat: number, index: number) => `hand ${seat} ${index}`;
