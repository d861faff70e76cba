import { type Game, OnTimeout, type Seat } from "cardhall-client";
import { Dialog } from "../page/Dialog.js";
import { milliseconds, reading, useNow } from "../page/time.js";
import { isAway } from "../seats/presence.js";
import { Name } from "../seats/Who.js";
import type { TableProps } from "./TableProps.js";

/** The seat whose move the game is waiting for, and who can be claimed the soonest. */
export function absentee(game: Game): Seat | undefined {
  return game.seats
    .filter((seat) => game.toAct.includes(seat.seat) && isAway(game, seat) && !seat.autoplay)
    .sort((a, b) => milliseconds(a.claimableTime) - milliseconds(b.claimableTime))[0];
}

/** Says who is holding the game up and, once they have been away long enough, offers a way on. */
export function Absence({ feed: { game }, access, action, away }: TableProps & { away: Seat }) {
  const left = milliseconds(away.claimableTime) - useNow();
  const own = game.seats[game.viewerSeat - 1];
  const mayClaim = !!away.claimableTime && !!own && !own.resigned;
  const name = <Name game={game} seat={away.seat} />;
  const claim = (how: OnTimeout) => () =>
    action.run("Going on…", () =>
      access.client.claimTimeout({ gameId: game.gameId, seat: away.seat, action: how }),
    );
  const lastOpponent = game.seats.filter(({ resigned }) => !resigned).length === 2;
  return (
    <>
      <p class="notice hint" role="status">
        {name} is away.{" "}
        {mayClaim && left > 0 && (
          <span aria-hidden="true">You can go on without them in {reading(left)}.</span>
        )}
      </p>
      {mayClaim && left <= 0 && (
        <Dialog
          opener={{ class: "button primary", children: "Go on without them" }}
          title="Go on without them?"
          confirm={[
            { class: "button primary", children: "Seat a bot", onPress: claim(OnTimeout.AUTOPLAY) },
            {
              children: lastOpponent ? "Claim the game" : "Put them out",
              onPress: claim(OnTimeout.RESIGN),
            },
          ]}
        >
          <p>
            {name} is away. A bot can play for them until they come back, or they can lose on time.
            Cancel to keep waiting.
          </p>
        </Dialog>
      )}
    </>
  );
}
