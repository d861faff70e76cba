import assert from "node:assert/strict";
import { after, type TestContext, test } from "node:test";
import {
  Bot,
  Client,
  type ConnectionStatus,
  type Game,
  gridlock,
  type Move,
  type PlayOptions,
  Status,
} from "cardhall-client";
import { collect, deal, GRIDLOCK, moveOnce, SHIFT, versions } from "./harness/games.js";
import { Hall, until } from "./harness/hall.js";
import { Tap } from "./harness/tap.js";

const hall = await Hall.open();
const tap = await Tap.open(hall.url);
const operator = new Client(tap.url, { token: hall.apiKey });
after(async () => {
  tap.close();
  await hall.close();
});

const anyMove = (game: Game) => game.legalMoves.at(game.version % game.legalMoves.length) as Move;

/** A player who has had the first update. */
async function sit(t: TestContext, client: Client, gameId: string, options?: PlayOptions) {
  const statuses: ConnectionStatus[] = [];
  const player = client.play(gameId, { ...options, onStatus: (status) => statuses.push(status) });
  t.after(() => player.close());
  const updates = player.updates();
  const next = async () => (await updates.next()).value ?? assert.fail("the updates ended");
  await next();
  return { player, statuses, updates, next };
}

for (const transport of ["websocket", "sse"]) {
  const use = (t: TestContext) => {
    tap.blocksSockets = transport === "sse";
    t.after(() => (tap.blocksSockets = false));
  };

  test(`${transport}: Shift is played out`, async (t) => {
    use(t);
    const seats = [{ name: "North" }, { name: "East" }, { bot: Bot.RANDOM }];
    const table = await deal(operator, { seats, options: SHIFT, maxTurns: 12 });
    const before = tap.exchanges.length;
    const players = table.seats.map((seat) => seat.play(table.gameId));
    for (const game of await Promise.all(players.map((player) => player.playOut(anyMove)))) {
      assert.equal(game.status, Status.FINISHED);
    }
    for (const player of players) assert.equal(player.transport, transport);
    const posts = tap.exchanges.slice(before).filter(({ method }) => method === "POST");
    assert.equal(posts.length > 0, transport === "sse");
  });

  test(`${transport}: a game goes on across a restart, with every event once`, async (t) => {
    use(t);
    const seats = [{ name: "North" }, { bot: Bot.RANDOM }];
    const table = await deal(operator, { seats, options: GRIDLOCK, maxTurns: 12 });
    const player = table.seats[0].play(table.gameId, { afterVersion: 0 });
    const heard = [];
    let [played, restarting] = [0, Promise.resolve()];
    for await (const { game, events } of player.updates()) {
      heard.push(...events);
      if (!game.legalMoves.length) continue;
      if (++played === 3) {
        await hall.stopWorker();
        restarting = hall.startWorker();
      }
      await player.submit(anyMove(game));
    }
    await restarting;
    assert.ok(played > 3 && heard.at(-1)?.outcome);
    const history = await collect(operator.listEvents({ gameId: table.gameId }));
    assert.deepEqual(versions(heard), versions(history));
    assert.equal(player.status, "closed");
  });

  test(`${transport}: a move whose answer is lost is made once`, async (t) => {
    use(t);
    const { gameId, seats } = await deal(operator);
    const { player, next } = await sit(t, seats[0], gameId);
    const update = next();
    tap.answersToLose = 1;
    const { game, event } = await player.submit(gridlock.draw(), { requestId: "mine" });
    assert.deepEqual([tap.answersToLose, game.version, event.version], [0, 2, 2]);
    assert.deepEqual(versions((await update).events), [2]);
    const seen = await seats[0].getGame({ gameId, atVersion: 1 });
    const again = await player.submit(gridlock.draw(), { requestId: "mine", game: seen });
    assert.equal(again.event.version, 2);
  });

  test(`${transport}: a move sent twice at once is made once, and both are answered`, async (t) => {
    use(t);
    const { gameId, seats } = await deal(operator);
    const { player, statuses } = await sit(t, seats[0], gameId);
    const draw = () => player.submit(gridlock.draw(), { requestId: "mine" });
    const moves = await Promise.all([draw(), draw()]);
    assert.deepEqual(versions(moves.map(({ event }) => event)), [2, 2]);
    assert.deepEqual(statuses, ["live"]);
  });

  test(`${transport}: a refusal says why, and the player plays on`, async (t) => {
    use(t);
    const { gameId, seats } = await deal(operator);
    const { player, statuses } = await sit(t, seats[0], gameId);
    await assert.rejects(player.submit(gridlock.replace("f6", "AS")), {
      status: "INVALID_ARGUMENT",
      reason: "INVALID_REQUEST",
      metadata: { field: "move.gridlock.replace.cell" },
    });
    await moveOnce(seats[0], gameId);
    await assert.rejects(player.submit(gridlock.draw()), { reason: "VERSION_CONFLICT" });
    assert.deepEqual(statuses, ["live"]);
    await assert.rejects(operator.play("0".repeat(32)).updates().next(), {
      reason: "GAME_NOT_FOUND",
    });
  });

  test(`${transport}: a ping finds a dead connection, and nothing is missed`, async (t) => {
    use(t);
    const { gameId, seats } = await deal(operator);
    const { player, statuses, next } = await sit(t, seats[1], gameId);
    tap.stall();
    await moveOnce(seats[0], gameId);
    player.ping();
    assert.deepEqual(versions((await next()).events), [2]);
    assert.deepEqual(statuses, ["live", "reconnecting", "live"]);
  });

  test(`${transport}: closing ends the loop, and aborting throws`, async (t) => {
    use(t);
    const { gameId, seats } = await deal(operator);
    const leaving = new AbortController();
    const closed = await sit(t, seats[0], gameId);
    const aborted = await sit(t, seats[1], gameId, { signal: leaving.signal });
    closed.player.close();
    leaving.abort();
    assert.deepEqual(await collect(closed.updates), []);
    await assert.rejects(aborted.next(), { name: "AbortError" });
    assert.deepEqual(closed.statuses, ["live", "closed"]);
    await until("both connections are closed", () => tap.openAnswers === 0);
  });
}

test("a quiet socket is kept while it answers, and replaced unasked once it does not", async (t) => {
  const { gameId, seats } = await deal(operator);
  const { statuses, next } = await sit(t, seats[1], gameId);
  const socket = tap.exchanges.at(-1);
  const opening = socket?.received.length ?? 0;
  await until("a ping is answered", () => (socket?.received.length ?? 0) > opening);
  assert.deepEqual(statuses, ["live"]);
  tap.stall();
  await moveOnce(seats[0], gameId);
  assert.deepEqual(versions((await next()).events), [2]);
  assert.deepEqual(statuses, ["live", "reconnecting", "live"]);
});

test("a dead event stream is replaced unasked", async (t) => {
  tap.blocksSockets = true;
  t.after(() => (tap.blocksSockets = false));
  const { gameId, seats } = await deal(operator);
  const { statuses, next } = await sit(t, seats[1], gameId, {
    silenceMs: Number.POSITIVE_INFINITY,
  });
  tap.stall();
  await moveOnce(seats[0], gameId);
  assert.deepEqual(versions((await next()).events), [2]);
  assert.deepEqual(statuses, ["live", "reconnecting", "live"]);
});

test("pings in quick succession do not keep a dead socket", async (t) => {
  const { gameId, seats } = await deal(operator);
  const { player, statuses } = await sit(t, seats[1], gameId);
  tap.stall();
  const pinging = setInterval(() => player.ping(), 100);
  t.after(() => clearInterval(pinging));
  await until("the socket is dropped", () => statuses.includes("reconnecting"));
});

test("a key plays a seat, and a watcher cannot play", async (t) => {
  const { gameId } = await deal(operator);
  const { player } = await sit(t, operator.with({ seat: 1 }), gameId);
  assert.equal((await player.submit(gridlock.draw())).event.seat, 1);
  await assert.rejects(operator.play(gameId).playOut(anyMove), /takes a seat/);
});

test("moves that Redis forgets are taken back", async (t) => {
  const { gameId, seats } = await deal(operator);
  const rewind = await hall.checkpoint();
  const { player, next } = await sit(t, seats[0], gameId);
  await player.submit(gridlock.draw());
  await next();
  await rewind();
  const { game, historyLost, events } = await next();
  assert.deepEqual([game.version, historyLost, versions(events)], [1, true, [1]]);
});
