import { type Game, GameKind } from "cardhall-client";
import type { CardGame, Variant } from "./CardGame.js";
import { gridlockGame } from "./gridlock/index.js";
import { shiftGame } from "./shift/index.js";

export const CATALOG = new Map<GameKind, CardGame>([
  [GameKind.SHIFT, shiftGame],
  [GameKind.GRIDLOCK, gridlockGame],
]);

export function variantsOf(game: Game): Variant[] {
  const options: Record<string, unknown> = { ...game.view.value?.options };
  return CATALOG.get(game.kind)?.variants.filter(({ option }) => options[option]) ?? [];
}
