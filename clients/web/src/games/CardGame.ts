import type { Client, Event, Game, Move } from "cardhall-client";
import type { ComponentChildren, FunctionComponent } from "preact";
import type { Face } from "../cards/Card.js";
import type { Flight } from "../cards/Flights.js";

export type NewGameRequest = Parameters<Client["createGame"]>[0];

export interface BoardProps {
  /** Its `legalMoves` are all that the board may offer. */
  game: Game;
  /** The change that led to `game`. */
  event?: Event;
  play(move: Move): void;
}

export interface Variant {
  /** Its field in the game's options. */
  option: string;
  label: string;
  hint: string;
}

/** How to offer, draw and describe one card game. It decides nothing: the server does. */
export interface CardGame {
  title: string;
  pitch: string;
  seats: { fewest: number; most: number };
  variants: Variant[];
  /** The cards on its poster in the lobby. */
  poster: Face[];
  options(chosen: Record<string, boolean>): NewGameRequest["options"];
  Rules: FunctionComponent;
  Board: FunctionComponent<BoardProps>;
  /** What the viewer is asked to do, when it is their move. */
  instruction(game: Game): ComponentChildren;
  /** A move in words, to follow the name of the seat that made it. */
  narrate(event: Event, game: Game): ComponentChildren;
  flights(event: Event, game: Game): Flight[];
}
