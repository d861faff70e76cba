import { Bot, Client, Result } from "cardhall-client";

const hall = new Client(process.argv[2] ?? "http://localhost:8080");
const { game, seatTokens } = await hall.createGame({
  seats: [{ name: "North" }, { bot: Bot.GREEDY }],
  options: { case: "gridlock", value: {} },
});

const north = hall.with({ token: seatTokens[0]?.token });
let known = 0; // News that was on its way during a move may be older than that move.
for await (const news of north.streamState({ gameId: game.gameId, includeLegalMoves: true })) {
  const { legalMoves, outcome, version } = news.game;
  const move = legalMoves[Math.floor(Math.random() * legalMoves.length)];
  if (move && version >= known) known = (await north.play(news.game, move)).game.version;
  for (const { seat, result } of outcome?.results ?? []) console.log(seat, Result[result]);
}
