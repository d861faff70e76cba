import { Bot, type Game, Result } from "cardhall-client";
import { classes } from "../page/wording.js";
import { nameAt } from "./Who.js";

/** A seat's number on its colour, so that neither has to do alone. */
export function SeatMark({ seat }: { seat: number }) {
  return (
    <span class={`seat-mark seat-${seat}`} aria-hidden="true">
      {seat}
    </span>
  );
}

export function Nameplate({ game, seat }: { game: Game; seat: number }) {
  const bot = game.seats[seat - 1]?.bot;
  const role = seat === game.viewerSeat ? "you" : bot && `${Bot[bot]?.toLowerCase() ?? ""} bot`;
  const name = nameAt(game, seat);
  const namedForRole = bot && name.toLowerCase().startsWith(String(role));
  const state = stateOf(game, seat);
  return (
    <div class="nameplate">
      <SeatMark seat={seat} />
      <bdi class="name">{name}</bdi>
      <span class="notes">
        {role && !namedForRole ? <span class="role">{role}</span> : null}
        {state && <span class={classes("state", state === "resigned" && state)}>{state}</span>}
      </span>
    </div>
  );
}

function stateOf(game: Game, seat: number): string | undefined {
  if (game.outcome?.results[seat - 1]?.result === Result.WIN) return "winner";
  if (game.seats[seat - 1]?.resigned) return "resigned";
  return game.toAct.includes(seat) ? "to move" : undefined;
}
