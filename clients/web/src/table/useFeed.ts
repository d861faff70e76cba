import type { Client, Event, Game } from "cardhall-client";
import { useEffect, useState } from "preact/hooks";

/** All that the server has said about a game. */
export interface Feed {
  game: Game;
  /** `events[n]` made version n + 1. */
  events: Event[];
  /** How far this device's clock is ahead of the server's, once a live change has shown it. */
  skewMs?: number;
}

interface Connection {
  feed?: Feed;
  reconnecting?: boolean;
  /** A failover undid moves that were on show, and nobody has moved since. */
  rewound?: boolean;
  failure?: unknown;
}

/** Follows a game for as long as the page shows it. The stream is the page's only source. */
export function useFeed(client: Client, gameId: string): Connection {
  const [connection, setConnection] = useState<Connection>({});
  useEffect(() => {
    const leaving = new AbortController();
    follow(client, gameId, leaving.signal, setConnection).catch((failure) => {
      if (!leaving.signal.aborted) setConnection({ failure });
    });
    return () => leaving.abort();
  }, [client, gameId]);
  return connection;
}

async function follow(
  client: Client,
  gameId: string,
  signal: AbortSignal,
  show: (connection: Connection) => void,
): Promise<void> {
  let feed: Feed | undefined;
  let live = false;
  let rewoundTo: number | undefined;
  const onRetry = () => {
    live = false;
    show({ feed, reconnecting: true });
  };
  const stream = client.streamState(
    { gameId, afterVersion: 0, includeLegalMoves: true },
    { signal, onRetry, timeoutMs: Number.POSITIVE_INFINITY },
  );
  for await (const { game, events, historyLost } of stream) {
    const earlier = historyLost ? [] : (feed?.events ?? []);
    const skewMs: number | undefined =
      live && events.length ? leastDelay(game, feed?.skewMs) : feed?.skewMs;
    feed = { game, events: earlier.concat(events), skewMs };
    live = feed.events.length === game.version;
    if (historyLost) rewoundTo = game.version;
    show({ feed, rewound: game.version === rewoundTo });
  }
}

/** A change arrives after the skew plus its time on the way, so the least is the best guess. */
function leastDelay(game: Game, soFar = Number.POSITIVE_INFINITY): number {
  return Math.min(soFar, Date.now() - milliseconds(game.updateTime));
}

export function milliseconds(time?: { seconds: bigint; nanos: number }): number {
  return time ? Number(time.seconds) * 1000 + time.nanos / 1e6 : 0;
}
