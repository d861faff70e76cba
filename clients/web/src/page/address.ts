// Every address lives in the URL's fragment, which browsers never send to a server or its logs.

import { useEffect, useState } from "preact/hooks";

export interface Address {
  gameId?: string;
  invite?: string;
}

export const LOBBY = "#/";

export function tableLink(gameId: string, invite?: string): string {
  return `#${new URLSearchParams(invite ? { game: gameId, invite } : { game: gameId })}`;
}

export const goToLobby = () => location.assign(LOBBY);

export function useAddress(): Address {
  const [fragment, setFragment] = useState(location.hash);
  useEffect(() => {
    const follow = () => {
      setFragment(location.hash);
      scrollTo(0, 0);
    };
    addEventListener("hashchange", follow);
    setFragment(location.hash);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const fields = new URLSearchParams(fragment.slice(1));
  return { gameId: word(fields.get("game")), invite: word(fields.get("invite")) };
}

/** Drops the spaces and punctuation that a link picks up in a chat: ids and tokens have none. */
function word(text: string | null): string | undefined {
  return text?.replace(/\W/g, "").replace(/^_+|_+$/g, "") || undefined;
}
