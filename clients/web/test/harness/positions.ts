import { Suit } from "cardhall-client";
import { collect } from "../../../typescript/test/harness/games.js";
import type { Visitor } from "./visitor.js";

const SUITS = { H: Suit.HEARTS, S: Suit.SPADES, C: Suit.CLUBS, D: Suit.DIAMONDS };

export const people = (count: number) =>
  ["North", "East", "South", "West"].slice(0, count).map((name) => ({ name }));

export const seconds = (count: number) => ({ seconds: BigInt(count) });

/** Shift from hands such as "HSCDHSCD". */
export function shiftFrom(hands: string[], distinctPairs = false) {
  const suits = (hand: string) => [...hand].map((letter) => SUITS[letter as keyof typeof SUITS]);
  const position = { hands: hands.map((hand) => ({ suits: suits(hand) })) };
  const options = { case: "shift", value: { position, distinctPairs } } as const;
  return { options, seats: people(hands.length) };
}

/** Gridlock in which seat 1 holds 4S, and a1 is JC. `owners` has a digit for each of the first cells. */
export function gridlockFrom(owners: string, { seats = 2, deck = ["AS", "AD", "AC"] } = {}) {
  const board = "JC JD JH 2C 9C  2D 7C KC 5C QC  8C 3C 10C AH 6C  KD 6D 2H 9D 3D  5D QD 8D 4D 10D";
  const hands = ["4S 7S 9S KS", "2S 3S 5S 6S", "8S 10S JS QS"].slice(0, seats);
  const position = {
    board: board.split(/ +/),
    owners: [...owners.padEnd(25, "0")].map(Number),
    hands: hands.map((hand) => ({ cards: hand.split(" ") })),
    deck,
  };
  return { options: { case: "gridlock", value: { position } } as const, seats: people(seats) };
}

/** What the server has stored for seat 1 in the game on show: each move's kind, or else the event's. */
export async function doneBy({ hall, gameId }: Visitor): Promise<string[]> {
  const events = await collect(hall.operator.listEvents({ gameId }));
  return events.flatMap(({ seat, change }) => {
    const isMove = change.case === "shift" || change.case === "gridlock";
    return (seat === 1 && (isMove ? change.value.move?.action.case : change.case)) || [];
  });
}
