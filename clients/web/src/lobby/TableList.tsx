import { type Game, Status } from "cardhall-client";
import type { ComponentChildren } from "preact";
import { CATALOG } from "../games/catalog.js";
import { tableLink } from "../page/address.js";
import { count } from "../page/wording.js";
import { nameAt } from "../seats/Who.js";

interface Props {
  title: string;
  games: Game[];
  children?: ComponentChildren;
}

export function TableList({ title, games, children }: Props) {
  return (
    <section class="tables" aria-label={title}>
      <h2>{title}</h2>
      <ul>
        {games.map((game) => {
          const [standing, action] = describe(game);
          return (
            <li key={game.gameId}>
              <a href={tableLink(game.gameId)}>
                <b>{CATALOG.get(game.kind)?.title}</b>
                <span class="players">
                  {game.seats
                    .filter(({ open }) => !open)
                    .map(({ seat }) => (
                      <bdi key={seat}>{nameAt(game, seat)}</bdi>
                    ))}
                </span>
                <span class="muted">{standing}</span>
                <span class="go">{action}</span>
              </a>
            </li>
          );
        })}
      </ul>
      {children}
    </section>
  );
}

function describe(game: Game): [standing: string, action: string] {
  const { status, viewerSeat, toAct, seats, turnNumber } = game;
  if (status === Status.FINISHED) return ["Finished", "Replay"];
  if (status === Status.WAITING) {
    const open = seats.filter((seat) => seat.open).length;
    return [`${count(open, "seat")} open`, viewerSeat ? "Return" : "Join"];
  }
  const standing = toAct.includes(viewerSeat) ? "Your move" : `Turn ${Math.max(1, turnNumber)}`;
  return [standing, viewerSeat ? "Return" : "Watch"];
}
