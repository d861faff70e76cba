import { CardhallError } from "cardhall-client";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { CATALOG } from "../games/catalog.js";
import { LOBBY, tableLink } from "../page/address.js";
import { Masthead } from "../page/Masthead.js";
import { explain, server } from "../page/server.js";
import { saveTokens, tokensFor, watchTokens } from "../page/storage.js";
import type { Access } from "./Access.js";
import { Table } from "./Table.js";
import { useFeed } from "./useFeed.js";

/** Picks the best credential that this browser has for a game, and starts afresh if it changes. */
export function TablePage({ gameId, invite: linked }: { gameId: string; invite?: string }) {
  const [tokens, setTokens] = useState(() => tokensFor(gameId));
  // A tab that missed another's join would offer a second seat, and write over the first's token.
  useEffect(() => watchTokens(gameId, setTokens), [gameId]);
  const invite = linked ?? tokens.invite;
  const token = tokens.seatToken ?? invite;
  const client = useMemo(() => server.with({ token }), [token]);

  function holdSeat(seatToken: string | undefined) {
    saveTokens(gameId, { seatToken, invite });
    setTokens({ seatToken, invite });
    // The address bar can now be shared without giving a seat away.
    if (linked) location.replace(tableLink(gameId));
  }

  const access = { client, invite, holdSeat };
  return <LiveTable key={token} gameId={gameId} access={access} seated={!!tokens.seatToken} />;
}

function LiveTable(props: { gameId: string; access: Access; seated: boolean }) {
  const { gameId, access, seated } = props;
  const { feed, failure, reconnecting, rewound } = useFeed(access.client, gameId);
  const reason = failure instanceof CardhallError ? failure.reason : undefined;

  if (reason === "BAD_CREDENTIAL" && seated) {
    return (
      <Unavailable title="This seat is no longer yours">
        <button type="button" class="button" onClick={() => access.holdSeat(undefined)}>
          Watch the game
        </button>
      </Unavailable>
    );
  }
  if (reason === "BAD_CREDENTIAL") {
    return (
      <Unavailable title="This invitation does not work">
        <p>Part of the link may be missing. Ask for it again.</p>
      </Unavailable>
    );
  }
  if (reason === "GAME_NOT_FOUND") {
    return (
      <Unavailable title="No such table">
        <p>The game may have expired, or it is private and needs an invitation.</p>
      </Unavailable>
    );
  }
  const cardGame = feed && CATALOG.get(feed.game.kind);
  if (failure || (feed && !cardGame)) {
    return (
      <Unavailable title="This table cannot be shown">
        <p>{failure ? explain(failure) : "It is a game that this page does not know."}</p>
      </Unavailable>
    );
  }
  return (
    <>
      {feed && cardGame ? <Table feed={feed} cardGame={cardGame} {...access} /> : <Masthead />}
      <div role="status">
        {reconnecting && <p class="banner">Reconnecting…</p>}
        {rewound && <p class="banner">The server lost its newest moves, and the game went back.</p>}
      </div>
    </>
  );
}

function Unavailable({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <>
      <Masthead />
      <main class="panel closed">
        <h1>{title}</h1>
        {children}
        <a class="button primary" href={LOBBY}>
          Back to the lobby
        </a>
      </main>
    </>
  );
}
