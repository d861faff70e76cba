import { Bot, Client, Result } from "cardhall-client";

const hall = new Client(process.argv[2] ?? "http://localhost:8080");
const { game, seatTokens } = await hall.createGame({
  seats: [{ name: "North" }, { bot: Bot.GREEDY }],
  options: { case: "gridlock", value: {} },
});

const north = hall.with({ token: seatTokens[0]?.token });
for await (const news of north.streamState({ gameId: game.gameId, includeLegalMoves: true })) {
  const { legalMoves, outcome } = news.game;
  const move = legalMoves[Math.floor(Math.random() * legalMoves.length)];
  if (move) await north.play(news.game, move);
  for (const { seat, result } of outcome?.results ?? []) console.log(seat, Result[result]);
}
