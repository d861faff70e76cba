import { CardhallError } from "cardhall-client";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { CATALOG } from "../games/catalog.js";
import { LOBBY, tableLink } from "../page/address.js";
import { keysTo, saveKeys, watchKeys } from "../page/keyring.js";
import { Masthead } from "../page/Masthead.js";
import { explain, server } from "../page/server.js";
import { type Admission, Table } from "./Table.js";
import { useFeed } from "./useFeed.js";

/** Picks the best credential that this browser has for a game, and starts afresh if it changes. */
export function Door({ gameId, invite: linked }: { gameId: string; invite?: string }) {
  const [keys, setKeys] = useState(() => keysTo(gameId));
  // A tab that missed another's join would offer a second seat, and write over the first's token.
  useEffect(() => watchKeys(gameId, setKeys), [gameId]);
  const invite = linked ?? keys.invite;
  const token = keys.seatToken ?? invite;
  const client = useMemo(() => server.with({ token }), [token]);

  function holdSeat(seatToken: string | undefined) {
    saveKeys(gameId, { seatToken, invite });
    setKeys({ seatToken, invite });
    // The address bar can now be shared without giving a seat away.
    if (linked) location.replace(tableLink(gameId));
  }

  const admission = { client, invite, holdSeat };
  return <Inside key={token} gameId={gameId} admission={admission} seated={!!keys.seatToken} />;
}

function Inside(props: { gameId: string; admission: Admission; seated: boolean }) {
  const { gameId, admission, seated } = props;
  const { feed, failure, reconnecting, rewound } = useFeed(admission.client, gameId);
  const reason = failure instanceof CardhallError ? failure.reason : undefined;

  if (reason === "BAD_CREDENTIAL" && seated) {
    return (
      <Closed title="This seat is no longer yours">
        <button type="button" class="button" onClick={() => admission.holdSeat(undefined)}>
          Watch the game
        </button>
      </Closed>
    );
  }
  if (reason === "BAD_CREDENTIAL") {
    return (
      <Closed title="This invitation does not work">
        <p>Part of the link may be missing. Ask for it again.</p>
      </Closed>
    );
  }
  if (reason === "GAME_NOT_FOUND") {
    return (
      <Closed title="No such table">
        <p>The game may have expired, or it is private and needs an invitation.</p>
      </Closed>
    );
  }
  const cardGame = feed && CATALOG.get(feed.game.kind);
  if (failure || (feed && !cardGame)) {
    return (
      <Closed title="This table cannot be shown">
        <p>{failure ? explain(failure) : "It is a game that this page does not know."}</p>
      </Closed>
    );
  }
  return (
    <>
      {feed && cardGame ? <Table feed={feed} cardGame={cardGame} {...admission} /> : <Masthead />}
      <div role="status">
        {reconnecting && <p class="banner">Reconnecting…</p>}
        {rewound && <p class="banner">The server lost its newest moves, and the game went back.</p>}
      </div>
    </>
  );
}

function Closed({ title, children }: { title: string; children: ComponentChildren }) {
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
