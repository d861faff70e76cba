import { Bot, Status, Visibility } from "cardhall-client";
import { fullLink, goToLobby } from "../page/address.js";
import { Button } from "../page/Button.js";
import { Dialog } from "../page/Dialog.js";
import { tool } from "../page/Icon.js";
import { LinkField } from "../page/LinkField.js";
import { UNTIL_DONE } from "../page/server.js";
import { useSite } from "../page/site.js";
import { Handover } from "./Handover.js";
import type { TableProps } from "./TableProps.js";
import type { Frame } from "./useFrame.js";

/** The masthead's buttons for what the viewer can do besides moving. */
export function Tools(props: TableProps & { frame: Frame; hint(): void }) {
  const { feed, access, action, cardGame, frame, hint } = props;
  const { embedded } = useSite();
  const { client, invite } = access;
  const { gameId, status, seats, viewerSeat, allowHints, visibility } = feed.game;
  const own = seats[viewerSeat - 1];
  const playing = status === Status.PLAYING && own && !own.resigned;
  const helpable = playing && allowHints && !own.autoplay;
  const asSeen = frame.pinned?.asSeen ?? false;
  // Only a private game needs a token in the link for watching.
  const isPrivate = visibility === Visibility.PRIVATE;
  const watchLink = (!isPrivate || invite) && fullLink(gameId, isPrivate ? { invite } : {});
  const seat = playing && access.seatToken;
  const bot = cardGame.bots.at(-1) ?? Bot.RANDOM;
  const autoplay = () => client.setAutoplay({ gameId, bot }, UNTIL_DONE);

  return (
    <>
      {helpable && bot !== Bot.RANDOM && <Button {...tool("bulb", "Hint")} onPress={hint} />}
      {helpable && (
        <Dialog
          opener={{ ...tool("robot", "Bot"), "aria-label": "Let a bot play for me" }}
          title="Let a bot play for you?"
          confirm={{
            class: "button primary",
            children: "Let a bot play for me",
            onPress: () => action.run("Calling a bot…", autoplay),
          }}
        >
          <p>The {Bot[bot].toLowerCase()} bot makes your moves until you take the seat back.</p>
        </Dialog>
      )}
      {playing && (
        <Dialog
          opener={tool("flag", "Resign")}
          title="Resign this game?"
          confirm={{
            class: "button danger",
            children: "Resign",
            onPress: () => action.run("Resigning…", () => client.resign({ gameId }, UNTIL_DONE)),
          }}
        >
          <p>You will lose, and can stay to watch.</p>
        </Dialog>
      )}
      {status === Status.FINISHED && own && (
        <Button
          {...tool("eye", "As I saw it")}
          aria-pressed={asSeen}
          onPress={() => frame.pin({ version: frame.game.version, asSeen: !asSeen })}
        />
      )}
      {status === Status.FINISHED && !embedded && (
        <Button {...tool("plus", "New")} aria-label="New game" onPress={goToLobby} />
      )}
      {!embedded && (watchLink || seat) && (
        <Dialog opener={tool("link", "Share")} title="Share this table">
          {watchLink && <LinkField label="Link for watching" link={watchLink} />}
          {seat && <Handover gameId={gameId} seat={seat} />}
        </Dialog>
      )}
    </>
  );
}
