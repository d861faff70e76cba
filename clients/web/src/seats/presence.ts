import type { Game, Seat } from "cardhall-client";

/** Another person who is still in the game, and has it open on no device. */
export function isAway(game: Game, { seat, connected, awaySince, resigned }: Seat): boolean {
  return !!awaySince && !connected && !resigned && !game.outcome && seat !== game.viewerSeat;
}
