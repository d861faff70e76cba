import type { Game } from "cardhall-client";

export function nameAt(game: Game, seat: number): string {
  const { name = "", open } = game.seats[seat - 1] ?? {};
  if (open) return "Open seat";
  const shared = game.seats.some((other) => other.seat !== seat && other.name === name);
  return shared ? `${name} ${seat}` : name;
}

/** A seat within a sentence. `bdi` keeps a right-to-left name from reordering the words round it. */
export function Who({ game, seat, object }: { game: Game; seat: number; object?: boolean }) {
  const you = object ? "you" : "You";
  return <bdi class="who">{seat === game.viewerSeat ? you : nameAt(game, seat)}</bdi>;
}
