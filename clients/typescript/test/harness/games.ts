import assert from "node:assert/strict";
import type { Client, Event, Game } from "cardhall-client";

type NewGame = Parameters<Client["createGame"]>[0];

export const GRIDLOCK = { case: "gridlock", value: {} } as const;
export const SHIFT = { case: "shift", value: {} } as const;

/** Creates a game, by default Gridlock for two people, and gives a client for each person. */
export async function deal(creator: Client, request: NewGame = {}) {
  const { game, seatTokens, ...tokens } = await creator.createGame({
    seats: [{ name: "North" }, { name: "South" }],
    options: GRIDLOCK,
    firstSeat: 1,
    ...request,
  });
  const seats = seatTokens.map(({ token }) => creator.with({ token }));
  return {
    game,
    gameId: game.gameId,
    seatTokens,
    ...tokens,
    seats: seats as [Client, Client, ...Client[]],
  };
}

/** Makes the first legal move for a seat whose turn it is. */
export async function moveOnce(seat: Client, gameId: string): Promise<Game> {
  const game = await seat.getGame({ gameId, includeLegalMoves: true });
  assert.ok(game.legalMoves[0]);
  return (await seat.play(game, game.legalMoves[0])).game;
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

export const versions = (events: Event[]) => events.map(({ version }) => version);
