import { CardhallError, type Game } from "cardhall-client";
import { useEffect, useState } from "preact/hooks";
import { explain, server } from "../page/server.js";
import { seatedGames, tokensFor } from "../page/storage.js";

const SCREENFUL = 12;
const LARGEST_PAGE = 200;
const REFRESH_MS = 5000;

interface Listing {
  games?: Game[];
  keyNeeded?: boolean;
  problem?: string;
  /** Lengthens the list. Unset when there is no more. */
  more?: () => void;
}

/** The newest listed games, kept fresh while the page is in view. */
export function useListedGames(): Listing {
  const [length, setLength] = useState(SCREENFUL);
  const [listing, setListing] = useState<Listing>({});

  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;

    async function list(): Promise<Listing> {
      const games: Game[] = [];
      const pageSize = Math.min(length + 1, LARGEST_PAGE);
      for await (const game of server.listGames({ pageSize }, { signal, timeoutMs: REFRESH_MS })) {
        if (games.length === length) return { games, more: () => setLength(length + SCREENFUL) };
        games.push(game);
      }
      return { games };
    }

    async function refresh() {
      const fresh = await list().catch((error): Listing => {
        const keyNeeded = error instanceof CardhallError && error.reason === "CREDENTIAL_REQUIRED";
        return { games: [], keyNeeded, problem: explain(error) };
      });
      if (fresh.keyNeeded) clearInterval(timer);
      if (!signal.aborted) setListing(fresh);
    }

    const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
    refresh();
    return () => {
      clearInterval(timer);
      leaving.abort();
    };
  }, [length]);

  return listing;
}

/** The newest games in which this browser has a seat, as that seat sees them. */
export function useOwnGames(): Game[] {
  const [games, setGames] = useState<Game[]>([]);
  useEffect(() => {
    const reads = seatedGames()
      .slice(0, SCREENFUL)
      .map(async (gameId) =>
        server.with({ token: tokensFor(gameId).seatToken }).getGame({ gameId }),
      );
    Promise.allSettled(reads).then((results) =>
      setGames(results.flatMap((read) => (read.status === "fulfilled" ? read.value : []))),
    );
  }, []);
  return games;
}
