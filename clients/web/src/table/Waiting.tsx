import { type Game, Visibility } from "cardhall-client";
import { NameField } from "../page/NameField.js";
import type { Action } from "../page/useAction.js";
import { classes, count } from "../page/wording.js";
import { Nameplate } from "../seats/Nameplate.js";
import type { Access } from "./Access.js";
import { Invitation } from "./Invitation.js";

/** The table before the deal, while seats are open. */
export function Waiting(props: Access & { game: Game; action: Action; join(): void }) {
  const { game, action, join, client, invite, holdSeat } = props;
  const { gameId } = game;
  const seated = game.viewerSeat > 0;
  const mayJoin = !!invite || game.visibility === Visibility.LISTED;

  function submit(submission: SubmitEvent) {
    submission.preventDefault();
    join();
  }

  async function leave() {
    const { event } = await client.resign({ gameId });
    // If the last seat was taken meanwhile, this was a resignation, and the token still works.
    if (event.change.case === "left") holdSeat(undefined);
  }

  return (
    <main class="panel waiting">
      <h2 aria-live="polite">
        Waiting for {count(game.seats.filter(({ open }) => open).length, "more player")}
      </h2>
      <p class="muted">The cards are dealt as soon as every seat is taken.</p>
      <ul class="seating" aria-label="Seats">
        {game.seats.map(({ seat, open }) => (
          <li key={seat} class={classes(open && "open")}>
            <Nameplate game={game} seat={seat} />
          </li>
        ))}
      </ul>
      {seated && mayJoin && <Invitation gameId={gameId} invite={invite} />}
      {seated && (
        <button type="button" class="button quiet" onClick={() => action.run(leave)}>
          Leave the table
        </button>
      )}
      {!seated && mayJoin && (
        <form class="inline-form" onSubmit={submit}>
          <NameField required />
          <button type="submit" class="button primary" aria-disabled={action.busy}>
            Take a seat
          </button>
        </form>
      )}
      {!seated && !mayJoin && <p class="muted">You are watching. A seat takes an invitation.</p>}
    </main>
  );
}
