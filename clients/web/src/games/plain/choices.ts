// Narrowing the legal moves by their cards, so that 286 ways to pass are three presses and a button.

import { isReflectMessage, type ReflectMessage } from "@bufbuild/protobuf/reflect";
import type { CustomGame, Move } from "cardhall-client";
import { holdsCards, label, moveEntries, opened, scalar, speaksForItself } from "./fields.js";

export interface Choice {
  move: Move;
  message: ReflectMessage;
  cards: string[];
  /** All that the move says besides its cards, such as "pass cards". */
  action: string;
}

const known = new WeakMap<Move[], Choice[]>();

export function choicesOf(custom: CustomGame, moves: Move[]): Choice[] {
  const choices = known.get(moves) ?? moves.map((move) => describe(move, opened(custom, move)));
  known.set(moves, choices);
  return choices;
}

function describe(move: Move, message: ReflectMessage): Choice {
  const [cards, words]: [string[], string[]] = [[], []];
  (function read(part: ReflectMessage) {
    for (const [field, values, keys] of moveEntries(part)) {
      if (!speaksForItself(field) || field.name === "seat") words.push(label(field));
      for (const [place, value] of values.entries()) {
        if (keys) words.push(`${keys[place]}`);
        if (isReflectMessage(value)) read(value);
        else if (holdsCards(field)) cards.push(value as string);
        else if (value !== true) words.push(scalar(field, value));
      }
    }
  })(message);
  return { move, message, cards, action: words.join(" ") || "move" };
}

/** What is left of `cards` once `taken` are removed, or undefined if they are not all there. */
export function without(cards: string[], taken: string[]): string[] | undefined {
  const rest = [...cards];
  for (const card of taken) {
    if (!rest.includes(card)) return undefined;
    rest.splice(rest.indexOf(card), 1);
  }
  return rest;
}

/** The choices that use all of these cards, and perhaps more. */
export const using = (choices: Choice[], picked: string[]) =>
  choices.filter(({ cards }) => without(cards, picked));

/** The cards to offer: the hand, and then any other card that a move uses. */
export function offeredCards(hand: string[], choices: Choice[]): string[] {
  const offered = [...hand];
  for (const { cards } of choices) {
    const unused = [...offered];
    for (const card of cards) {
      if (unused.includes(card)) unused.splice(unused.indexOf(card), 1);
      else offered.push(card);
    }
  }
  return offered;
}
