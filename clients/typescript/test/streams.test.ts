import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Bot, type CardhallError, Client, type Event, Reason } from "cardhall-client";
import { collect, deal, GRIDLOCK, moveOnce, SHIFT, versions } from "./harness/games.js";
import { Hall, until } from "./harness/hall.js";
import { Tap } from "./harness/tap.js";

const hall = await Hall.open(["--heartbeat=200ms"]);
const tap = await Tap.open(hall.url);
const { operator } = hall;
const tapped = new Client(tap.url, { token: hall.apiKey });
after(async () => {
  tap.close();
  await hall.close();
});

/** Reads on to the next message that says something new. */
async function nextNews(stream: ReturnType<Client["streamState"]>) {
  for (;;) {
    const { value } = await stream.next();
    assert.ok(value, "the stream ended");
    if (value.events.length) return value;
  }
}

for (const [options, bots, signal] of [
  [SHIFT, 2, "SIGKILL"],
  [GRIDLOCK, 1, "SIGTERM"],
] as const) {
  test(`${options.case} is played to the end across a ${signal}, with every event once`, async () => {
    const seats = [{ name: "North" }, ...Array(bots).fill({ bot: Bot.RANDOM })];
    const table = await deal(operator, { seats, options, maxTurns: 40, seed: "restart" });
    const { gameId } = table;
    const retries: CardhallError[] = [];
    const north = table.seats[0].with({ onRetry: (error) => retries.push(error) });
    const heard: Event[] = [];
    let [played, known, restarting] = [0, 0, Promise.resolve()];

    const stream = north.streamState({ gameId, afterVersion: 0, includeLegalMoves: true });
    for await (const { game, events } of stream) {
      heard.push(...events);
      const move = game.legalMoves.at(game.version % game.legalMoves.length);
      if (!move || game.version < known) continue;
      if (++played === 3) {
        await hall.stopWorker(signal);
        restarting = hall.startWorker();
      }
      known = (await north.play(game, move)).game.version;
    }
    await restarting;

    assert.ok(retries.length >= 2, "both the move and the stream met the outage");
    assert.ok(heard.at(-1)?.outcome);
    assert.deepEqual(versions(heard), versions(await collect(north.listEvents({ gameId }))));
  });
}

test("a stream that falls silent is opened afresh, and misses nothing", async () => {
  const { gameId, seats } = await deal(operator);
  const retries: string[] = [];
  const onRetry = ({ status }: CardhallError) => retries.push(status);
  const stream = tapped.streamState({ gameId }, { silenceMs: 1000, onRetry });
  await stream.next();
  tap.stall();
  await moveOnce(seats[0], gameId);
  assert.deepEqual(versions((await nextNews(stream)).events), [2]);
  assert.equal(retries[0], "DEADLINE_EXCEEDED");
  await stream.return();
});

test("leaving the loop, or aborting, closes the connection", async () => {
  const { gameId } = await deal(operator);
  for await (const _ of tapped.streamState({ gameId })) break;
  await until("the first stream is closed", () => tap.openAnswers === 0);

  const leaving = new AbortController();
  const stream = tapped.streamState({ gameId }, { signal: leaving.signal });
  await stream.next();
  leaving.abort();
  await assert.rejects(stream.next(), { name: "AbortError" });
  await until("the second stream is closed", () => tap.openAnswers === 0);
});

test("a deleted game's stream ends with its outcome, and a missing game's is refused", async () => {
  const { gameId } = await deal(operator);
  const stream = operator.streamState({ gameId });
  await stream.next();
  await operator.deleteGame({ gameId });
  assert.equal((await collect(stream)).at(-1)?.game.outcome?.reason, Reason.CANCELLED);
  await assert.rejects(operator.streamState({ gameId }).next(), { reason: "GAME_NOT_FOUND" });
});

test("changes resume from their cursor after a restart", async () => {
  const stream = tapped.streamChanges();
  const reach = async (gameId: string) => {
    const passed: string[] = [];
    while (!passed.includes(gameId)) {
      passed.push(...((await stream.next()).value?.games ?? []).map((game) => game.gameId));
    }
    return passed;
  };
  await reach((await deal(operator)).gameId);
  const requests = tap.exchanges.length;
  await hall.restartWorker();
  await reach((await deal(operator)).gameId);
  await stream.return();
  assert.match(tap.exchanges.slice(requests).at(-1)?.path ?? "", /^\/v1\/changes\?cursor=./);
});

test("moves that Redis forgets surface as historyLost", async () => {
  const { gameId, seats } = await deal(operator);
  const rewind = await hall.checkpoint();
  const stream = operator.streamState({ gameId });
  await stream.next();
  await moveOnce(seats[0], gameId);
  assert.equal((await nextNews(stream)).historyLost, false);
  await rewind();
  const { historyLost, events } = await nextNews(stream);
  assert.deepEqual([historyLost, versions(events)], [true, [1]]);
  await stream.return();
});
