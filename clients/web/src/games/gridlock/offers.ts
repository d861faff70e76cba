import type { Game, Move } from "cardhall-client";

/** The legal moves, sorted by what a player points at to make them. */
export interface Offers {
  /** From a held card or a cell, to each cell where it may go. */
  destinations: Map<string, Map<string, Move>>;
  discards: Map<string, Move>;
  draw?: Move;
  skip?: Move;
}

export function offersIn(game: Game): Offers {
  const offers: Offers = { destinations: new Map(), discards: new Map() };
  const link = (from: string, to: string, move: Move) =>
    offers.destinations.set(from, (offers.destinations.get(from) ?? new Map()).set(to, move));

  for (const move of game.legalMoves) {
    if (move.game.case !== "gridlock") continue;
    const { action } = move.game.value;
    switch (action.case) {
      case "swap":
        link(action.value.first, action.value.second, move);
        link(action.value.second, action.value.first, move);
        break;
      case "replace":
        link(action.value.card, action.value.cell, move);
        break;
      case "discard":
        offers.discards.set(action.value.card, move);
        break;
      case "draw":
      case "skip":
        offers[action.case] = move;
    }
  }
  return offers;
}
