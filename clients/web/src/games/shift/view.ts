import { End, type Event, type Game, type ShiftEvent, type ShiftView, Suit } from "cardhall-client";
import type { Face } from "../../cards/Card.js";
import type { SuitName } from "../../cards/Pip.js";
import type { Turn } from "../CardGame.js";

export const viewOf = (game: Game) => game.view.value as ShiftView;

export const moveOf = (event: Event) => event.change.value as ShiftEvent;

/** The legal moves, each beside what it does. */
export function offersIn({ legalMoves }: Turn) {
  return legalMoves.flatMap((move) =>
    move.game.case === "shift" ? [{ move, action: move.game.value.action }] : [],
  );
}

export type Offer = ReturnType<typeof offersIn>[number];

/** Undefined for a card that the viewer may not see. */
export function faceOf(suit: Suit | undefined): Face | undefined {
  return suit ? { suit: Suit[suit].toLowerCase() as SuitName } : undefined;
}

export const sideOf = (end: End) => (end === End.LEFT ? "left" : "right");

/** The end at which a card lies, if it lies at one. */
export function endAt(index: number, size: number): End | undefined {
  return index === 0 ? End.LEFT : index === size - 1 ? End.RIGHT : undefined;
}

export const TRANSIT = "transit";
export const handSpot = (seat: number, index: number) => `hand ${seat} ${index}`;
export const seatSpot = (seat: number) => `seat ${seat}`;
export const suitSpot = (suit: Suit) => `suit ${suit}`;

/** A spot's kind, and the number that ends its name. */
export function readSpot(spot = ""): [kind: string | undefined, number: number] {
  const words = spot.split(" ");
  return [words[0], Number(words.at(-1))];
}
