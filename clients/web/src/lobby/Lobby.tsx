import { CATALOG } from "../games/catalog.js";
import { Masthead } from "../page/Masthead.js";
import { NameField } from "../page/NameField.js";
import { Problem } from "../page/Problem.js";
import { useAction } from "../page/useAction.js";
import { NewGame } from "./NewGame.js";
import { TableList } from "./TableList.js";
import { useListedGames, useOwnGames } from "./useGames.js";

export function Lobby() {
  const { games, keyNeeded, problem, more } = useListedGames();
  const own = useOwnGames();
  const action = useAction();
  return (
    <>
      <Masthead />
      <main class="lobby">
        <div class="welcome">
          <div>
            <h1>Pull up a chair</h1>
            <p class="muted">Two small card games, against bots or with friends.</p>
          </div>
          {!keyNeeded && <NameField />}
        </div>
        {keyNeeded && (
          <p class="panel notice" role="status">
            <b>This server needs a key to create games.</b> Invitations still work: ask whoever runs
            it for a link.
          </p>
        )}
        <div class="posters">
          {[...CATALOG].map(([kind, cardGame]) => (
            <NewGame key={kind} cardGame={cardGame} action={action} closed={keyNeeded} />
          ))}
        </div>
        {own.length > 0 && <TableList title="Your tables" games={own} />}
        {!keyNeeded && games && (
          <TableList title="Listed tables" games={games}>
            {problem && <p class="muted">{problem}</p>}
            {!problem && !games.length && (
              <p class="muted">None yet. To list yours, choose “Anyone” under more options.</p>
            )}
            {more && (
              <button type="button" class="button" onClick={more}>
                Show more
              </button>
            )}
          </TableList>
        )}
      </main>
      <Problem action={action} />
    </>
  );
}
