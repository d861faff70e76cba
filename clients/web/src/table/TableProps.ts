import type { CardGame } from "../games/CardGame.js";
import type { Action } from "../page/useAction.js";
import type { Access } from "./useAccess.js";
import type { Feed } from "./useFeed.js";

/** What every part of a table works from, before the deal and after it. */
export interface TableProps {
  feed: Feed;
  /** The connection is lost, so `feed` may be out of date. */
  reconnecting: boolean;
  cardGame: CardGame;
  access: Access;
  action: Action;
}
