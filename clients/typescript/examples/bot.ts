import { Bot, Client, Result } from "cardhall-client";

const hall = new Client(process.argv[2] ?? "http://localhost:8080");
const { game, seatTokens } = await hall.createGame({
  seats: [{ name: "North" }, { bot: Bot.GREEDY }],
  options: { case: "gridlock", value: {} },
});

const north = hall.with({ token: seatTokens[0]?.token }).play(game.gameId);
for await (const { legalMoves } of north.turns()) {
  const move = legalMoves[Math.floor(Math.random() * legalMoves.length)];
  if (move) await north.submit(move);
}
for (const { seat, result } of north.game?.outcome?.results ?? []) {
  console.log(seat, Result[result]);
}
