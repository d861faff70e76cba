import { Status } from "cardhall-client";
import { CATALOG } from "../games/catalog.js";
import { useTitle } from "../page/browser.js";
import { Masthead } from "../page/Masthead.js";
import { NameField } from "../page/NameField.js";
import { NewGame } from "./NewGame.js";
import { QuickMatch } from "./QuickMatch.js";
import { TableList } from "./TableList.js";
import { useListedGames } from "./useListedGames.js";
import { isYourMove, useOwnGames } from "./useOwnGames.js";

export function Lobby() {
  const { keyNeeded, ...open } = useListedGames(Status.WAITING);
  const playing = useListedGames(Status.PLAYING);
  const finished = useListedGames(Status.FINISHED);
  const { live, past } = useOwnGames();
  useTitle(undefined, live.games.some(isYourMove));
  return (
    <>
      <Masthead />
      <main class="lobby">
        <TableList title="Your tables" {...live} />
        <div class="welcome">
          <div>
            <h1>Pull up a chair</h1>
            <p class="muted">Two small card games, against bots, friends or whoever comes.</p>
          </div>
          {!keyNeeded && <NameField />}
        </div>
        {keyNeeded ? (
          <p class="panel needs-key" role="status">
            <b>This server needs a key to create games.</b> Invitations still work: ask whoever runs
            it for a link.
          </p>
        ) : (
          <div class="posters matches">
            {[...CATALOG].map(([kind, cardGame]) => (
              <QuickMatch key={kind} kind={kind} cardGame={cardGame} own={live.games} />
            ))}
          </div>
        )}
        <div class="posters">
          {[...CATALOG].map(([kind, cardGame]) => (
            <NewGame key={kind} cardGame={cardGame} closed={keyNeeded} />
          ))}
        </div>
        {!keyNeeded && (
          <TableList
            title="Open tables"
            {...open}
            empty="None now. To list yours, let anyone come, under “More options”."
          />
        )}
        <TableList title="Games to watch" {...playing} />
        <TableList title="Your finished games" {...past} />
        <TableList title="Finished games" {...finished} />
      </main>
    </>
  );
}
