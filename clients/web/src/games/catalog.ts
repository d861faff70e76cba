import { GameKind } from "cardhall-client";
import type { CardGame } from "./CardGame.js";
import { gridlockGame } from "./gridlock/index.js";
import { shiftGame } from "./shift/index.js";

export const CATALOG = new Map<GameKind, CardGame>([
  [GameKind.SHIFT, shiftGame],
  [GameKind.GRIDLOCK, gridlockGame],
]);
