import { Cause, type Client, type Game } from "cardhall-client";
import { useEffect, useRef, useState } from "preact/hooks";
import { prefersReducedMotion } from "../cards/Flights.js";
import type { Feed } from "./useFeed.js";

const PAUSE_MS = 950;
const HURRIED_PAUSE_MS = 500;
const HURRY_BEYOND = 6;
const GIVE_UP_BEYOND = 30;

/**
 * The version of the game to draw: the one that a replay has `pinned`, or else the newest.
 *
 * Bots answer within milliseconds, so the newest is reached one move at a time, slowly enough
 * to follow. The server supplies the versions between, as the page cannot work them out.
 */
export function useFrame(client: Client, feed: Feed, pinned?: number): Game {
  const newest = feed.game;
  const shown = useRef({ game: newest, since: 0 });
  const [, redraw] = useState(0);
  const show = (game: Game) => {
    const same = game.version === shown.current.game.version;
    shown.current = { game, since: same ? shown.current.since : performance.now() };
  };

  const { version, pauseMs } = pinned
    ? { version: pinned, pauseMs: 0 }
    : next(shown.current.game, feed);
  const atHand = version === newest.version ? newest : undefined;
  if (atHand && pauseMs === 0) show(atHand);

  // Only a new goal restarts this: news of later moves must not hold up the step under way.
  useEffect(() => {
    const from = shown.current.game;
    if (from.version === version) return;
    const superseded = new AbortController();
    const { signal } = superseded;
    const fetchFrame = () =>
      client
        .getGame({ gameId: newest.gameId, atVersion: version }, { signal, timeoutMs: 3000 })
        .catch(() => newest);
    const step = async () => {
      const frame = atHand ?? (await fetchFrame());
      if (signal.aborted || shown.current.game !== from) return;
      show(frame);
      redraw((frames) => frames + 1);
    };
    const timer = setTimeout(step, shown.current.since + pauseMs - performance.now());
    return () => {
      clearTimeout(timer);
      superseded.abort();
    };
  }, [client, version, atHand]);

  // A move made on an older version would only be refused.
  const { game } = shown.current;
  return game.version === newest.version ? newest : { ...game, legalMoves: [] };
}

function next(shown: Game, { game, events }: Feed): { version: number; pauseMs: number } {
  const unseen = events.slice(shown.version);
  const [event] = unseen;
  // Watching must not use up the viewer's own clock.
  const limit = game.deadline ? HURRY_BEYOND : GIVE_UP_BEYOND;
  const beforeFirstTurn = shown.turnNumber === 0 && game.turnNumber === 0;
  if (!event || unseen.length > limit || beforeFirstTurn || prefersReducedMotion()) {
    return { version: game.version, pauseMs: 0 };
  }
  const own = event.seat === game.viewerSeat && event.cause === Cause.PLAYER;
  if (own || shown.turnNumber === 0) return { version: event.version, pauseMs: 0 };
  const pauseMs = unseen.length > HURRY_BEYOND ? HURRIED_PAUSE_MS : PAUSE_MS;
  return { version: event.version, pauseMs };
}
