import type { Game } from "cardhall-client";

export function nameAt(game: Game, seat: number): string {
  const { name, open, bot } = game.seats[seat - 1] ?? {};
  return open ? "Open seat" : name || `${bot ? "Bot" : "Player"} ${seat}`;
}

/** A seat within a sentence. `bdi` keeps a right-to-left name from reordering the words round it. */
export function Who({ game, seat, object }: { game: Game; seat: number; object?: boolean }) {
  const you = object ? "you" : "You";
  return <bdi class="who">{seat === game.viewerSeat ? you : nameAt(game, seat)}</bdi>;
}
