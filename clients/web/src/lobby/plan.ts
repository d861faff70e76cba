import { Bot, Visibility } from "cardhall-client";
import type { CardGame, NewGameRequest } from "../games/CardGame.js";

/** A game as the lobby's form describes it. Its creator always takes seat 1. */
export interface Plan {
  variants: Record<string, boolean>;
  bots: number;
  friends: number;
  bot: Bot;
  /** 0 for no clock. */
  moveSeconds: number;
  maxTurns: number;
  visibility: Visibility;
}

export function usualPlan({ seats }: CardGame): Plan {
  return {
    variants: {},
    bots: seats.fewest - 1,
    friends: 0,
    bot: Bot.GREEDY,
    moveSeconds: 0,
    maxTurns: 500,
    visibility: Visibility.UNLISTED,
  };
}

/** Sets one kind of opponent, and moves the other as far as the number of seats demands. */
export function withOpponents(
  plan: Plan,
  game: CardGame,
  kind: "bots" | "friends",
  number: number,
) {
  const other = kind === "bots" ? "friends" : "bots";
  // A friend takes a bot's chair before a new one is fetched.
  const wanted = kind === "friends" ? plan.bots + plan.friends - number : plan.friends;
  const [least, most] = [game.seats.fewest - 1 - number, game.seats.most - 1 - number];
  return { ...plan, [kind]: number, [other]: Math.min(most, Math.max(wanted, least, 0)) };
}

export function requestFor(plan: Plan, game: CardGame, name: string): NewGameRequest {
  const { friends, bots, bot, moveSeconds, maxTurns, visibility } = plan;
  return {
    seats: [
      { name: name.trim() || "Player 1" },
      ...Array.from({ length: friends }, () => ({ open: true })),
      ...Array.from({ length: bots }, (_, index) => ({ bot, name: `Bot ${friends + index + 2}` })),
    ],
    options: game.options(plan.variants),
    clock: moveSeconds ? { moveTime: { seconds: BigInt(moveSeconds) } } : undefined,
    maxTurns,
    visibility,
  };
}
