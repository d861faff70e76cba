import { type Game, type Move, Reason, Status } from "cardhall-client";
import { useEffect, useRef, useState } from "preact/hooks";
import { Flights } from "../cards/Flights.js";
import type { CardGame } from "../games/CardGame.js";
import { variantsOf } from "../games/catalog.js";
import { RulesDialog } from "../games/RulesDialog.js";
import { LOBBY } from "../page/address.js";
import { Dialog } from "../page/Dialog.js";
import { Masthead } from "../page/Masthead.js";
import { Problem } from "../page/Problem.js";
import { useAction } from "../page/useAction.js";
import type { Access } from "./Access.js";
import { Headline } from "./Headline.js";
import { Log } from "./Log.js";
import { Replay } from "./Replay.js";
import type { Feed } from "./useFeed.js";
import { useFrame } from "./useFrame.js";
import { useJoin } from "./useJoin.js";
import { Waiting } from "./Waiting.js";

export function Table({ feed, cardGame, ...access }: Access & { feed: Feed; cardGame: CardGame }) {
  const { client } = access;
  const [pinned, pin] = useState<number>();
  const game = useFrame(client, feed, pinned);
  const event = feed.events[game.version - 1];
  const action = useAction();
  const join = useJoin(feed.game, access, action);
  const answered = useRef<Game>(undefined);
  useTitle(game.legalMoves.length ? `Your move · ${cardGame.title}` : cardGame.title);

  function play(move: Move) {
    // The answer to a move can come before the stream has replaced the table it was made on.
    if (answered.current === game) return;
    action.run(async () => {
      await client.play(game, move);
      answered.current = game;
    });
  }

  const own = feed.game.seats[feed.game.viewerSeat - 1];
  const mayResign = feed.game.status === Status.PLAYING && own && !own.resigned;
  const replayable = pinned || (game.outcome && game.outcome.reason !== Reason.CANCELLED);
  const dealt = !!game.view.value?.hands.length;
  const moved = event?.change.case === game.view.case;
  const variants = variantsOf(game);

  return (
    <>
      <Masthead>
        <h1>{cardGame.title}</h1>
        <span class="variants">{variants.map(({ label }) => label).join(" · ")}</span>
        <RulesDialog cardGame={cardGame} variants={variants} />
        {mayResign && (
          <Dialog
            opener="Resign"
            title="Resign this game?"
            onConfirm={() => action.run(() => client.resign({ gameId: game.gameId }))}
          >
            <p>You will lose, and can stay to watch.</p>
          </Dialog>
        )}
        {replayable && (
          <a class="button primary" href={LOBBY}>
            New game
          </a>
        )}
      </Masthead>
      {game.status === Status.WAITING ? (
        <Waiting game={game} action={action} join={join} {...access} />
      ) : (
        <main class="table" data-version={game.version} aria-busy={action.busy}>
          <div class="felt">
            <Headline game={game} event={event} cardGame={cardGame} skewMs={feed.skewMs} />
            {replayable && <Replay feed={feed} version={pinned ?? game.version} pin={pin} />}
            <Flights
              version={game.version}
              flights={event && moved ? cardGame.flights(event, game) : []}
            >
              {dealt && <cardGame.Board game={game} event={event} play={play} />}
            </Flights>
          </div>
          <Log game={game} events={feed.events} cardGame={cardGame} />
        </main>
      )}
      <Problem action={action} />
    </>
  );
}

function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Cardhall`;
    return () => {
      document.title = "Cardhall";
    };
  }, [title]);
}
