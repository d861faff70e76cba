import { useEffect } from "preact/hooks";
import { Card } from "../cards/Card.js";
import type { CardGame } from "../games/CardGame.js";
import { RulesDialog } from "../games/RulesDialog.js";
import { tableLink } from "../page/address.js";
import { SeatRequest } from "../page/SeatRequest.js";
import { server } from "../page/server.js";
import { playerName, saveTokens } from "../page/storage.js";
import type { Action } from "../page/useAction.js";
import { PlanForm } from "./PlanForm.js";
import { type Plan, requestFor } from "./plan.js";

interface Props {
  cardGame: CardGame;
  action: Action;
  /** The server lets nobody create a game without a key. */
  closed?: boolean;
}

export function NewGame({ cardGame, action, closed }: Props) {
  const { title, pitch, poster, seats, variants } = cardGame;
  const creation = new SeatRequest<{ plan: Plan; name: string }>(
    `create:${title}`,
    async (sent) => {
      const request = { ...requestFor(sent.plan, cardGame, sent.name), requestId: sent.requestId };
      const { game, seatTokens, inviteToken } = await server.createGame(request);
      saveTokens(game.gameId, { seatToken: seatTokens[0]?.token, invite: inviteToken });
      location.assign(tableLink(game.gameId));
    },
  );
  useEffect(() => {
    const { unanswered } = creation;
    if (unanswered) action.run(() => creation.make(unanswered));
  }, []);

  return (
    <section class="panel poster" aria-label={title}>
      <div class="fan" aria-hidden="true">
        {poster.map((face, index) => (
          <span key={index}>
            <Card face={face} />
          </span>
        ))}
      </div>
      <div class="poster-head">
        <h2>{title}</h2>
        <span class="muted">
          {seats.fewest}–{seats.most} players
        </span>
        <RulesDialog cardGame={cardGame} variants={variants} />
      </div>
      <p class="pitch">{pitch}</p>
      {!closed && (
        <PlanForm
          cardGame={cardGame}
          busy={action.busy}
          onSubmit={(plan) => action.run(() => creation.make({ plan, name: playerName() }))}
        />
      )}
    </section>
  );
}
