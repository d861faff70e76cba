import type { Game } from "cardhall-client";
import { useEffect } from "preact/hooks";
import { playerName } from "../page/keyring.js";
import { SeatRequest } from "../page/SeatRequest.js";
import { server } from "../page/server.js";
import type { Errand } from "../page/useErrand.js";
import type { Admission } from "./Table.js";

/** Gives a way to take a seat. A join that a reload cut short is finished, even after the deal. */
export function useJoin(game: Game, { invite, holdSeat }: Admission, errand: Errand): () => void {
  const { gameId, viewerSeat } = game;
  const joining = new SeatRequest<{ name: string; token?: string }>(
    `join:${gameId}`,
    async ({ token, ...request }) => {
      holdSeat((await server.with({ token }).joinGame({ gameId, ...request })).seatToken);
    },
  );
  const join = () =>
    errand.run(() =>
      joining.make(joining.unanswered ?? { name: playerName().trim(), token: invite }),
    );
  useEffect(() => {
    if (!viewerSeat && joining.unanswered) join();
  }, []);
  return join;
}
