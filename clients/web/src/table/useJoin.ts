import type { Game } from "cardhall-client";
import { useEffect } from "preact/hooks";
import { SeatRequest } from "../page/SeatRequest.js";
import { server } from "../page/server.js";
import { playerName } from "../page/storage.js";
import type { Action } from "../page/useAction.js";
import type { Access } from "./Access.js";

/** Gives a way to take a seat. A join that a reload cut short is finished, even after the deal. */
export function useJoin(game: Game, { invite, holdSeat }: Access, action: Action): () => void {
  const { gameId, viewerSeat } = game;
  const joining = new SeatRequest<{ name: string; token?: string }>(
    `join:${gameId}`,
    async ({ token, ...request }) => {
      holdSeat((await server.with({ token }).joinGame({ gameId, ...request })).seatToken);
    },
  );
  const join = () =>
    action.run(() =>
      joining.make(joining.unanswered ?? { name: playerName().trim(), token: invite }),
    );
  useEffect(() => {
    if (!viewerSeat && joining.unanswered) join();
  }, []);
  return join;
}
