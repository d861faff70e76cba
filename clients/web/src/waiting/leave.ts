import { type Client, type Game, Status } from "cardhall-client";
import { isShutOut, reasonOf } from "../page/server.js";

/** Gives up a seat at a waiting table. It never resigns a game that has started meanwhile. */
export async function leave(client: Client, { gameId, version }: Game): Promise<void> {
  try {
    await client.resign({ gameId, expectedVersion: version });
  } catch (error) {
    // The token dies with the seat, so this is how a retry hears that the first attempt worked.
    if (isShutOut(error)) return;
    if (reasonOf(error) !== "VERSION_CONFLICT") throw error;
    const game = await client.getGame({ gameId });
    if (game.status === Status.WAITING) return leave(client, game);
    throw new Error("The game started before you could leave. You are still in it");
  }
}
