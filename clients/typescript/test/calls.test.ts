import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { after, test } from "node:test";
import { Client, End, GameKind, gridlock, Reason, Suit, shift } from "cardhall-client";
import { collect, deal, moveOnce, SHIFT } from "./harness/games.js";
import { Hall } from "./harness/hall.js";
import { Tap } from "./harness/tap.js";

const hall = await Hall.open();
const tap = await Tap.open(hall.url);
const operator = new Client(tap.url, { token: hall.apiKey });
after(async () => {
  tap.close();
  await hall.close();
});

const TRIO = [{ name: "North" }, { name: "East" }, { name: "South" }];

test("a create whose answers are lost makes one game", async () => {
  const playerId = crypto.randomUUID();
  tap.answersToLose = 2;
  const { gameId } = await deal(operator, { seats: [{ name: "North", playerId }, { open: true }] });
  const listed = await collect(operator.listGames({ playerId }));
  assert.deepEqual(
    listed.map((game) => game.gameId),
    [gameId],
  );
});

test("a join, move, resignation and delete each count once when the answer is lost", async () => {
  const { gameId, inviteToken, seats } = await deal(operator, {
    seats: [{ name: "North" }, { open: true }],
  });
  const losing = <T>(call: () => Promise<T>) => {
    tap.answersToLose = 1;
    return call();
  };
  const guest = operator.with({ token: inviteToken });
  const { game, seat } = await losing(() => guest.joinGame({ gameId, name: "South" }));
  assert.deepEqual([seat, game.version], [2, 2]);
  assert.equal((await losing(() => seats[0].play(game, gridlock.draw()))).game.version, 3);
  const resigned = await losing(() => seats[0].resign({ gameId }));
  assert.deepEqual(
    [resigned.game.version, resigned.game.outcome?.reason],
    [4, Reason.LAST_SEAT_LEFT],
  );
  await losing(() => operator.deleteGame({ gameId }));
  await assert.rejects(operator.deleteGame({ gameId }), { reason: "GAME_NOT_FOUND" });
});

test("play expects the version that was seen", async () => {
  const { game, gameId, seats } = await deal(operator);
  await moveOnce(seats[0], gameId);
  await assert.rejects(seats[1].play(game, gridlock.draw()), {
    status: "ABORTED",
    reason: "VERSION_CONFLICT",
  });
});

test("all seats arrange from the same version", async () => {
  const { game, gameId, seats } = await deal(operator, { seats: TRIO, options: SHIFT });
  await Promise.all(seats.map((seat) => seat.play(game, shift.arrange())));
  assert.equal((await operator.getGame({ gameId })).version, 4);
});

test("the builders make Shift's moves, and a key acts as any seat", async () => {
  const { HEARTS: H, SPADES: S, CLUBS: C, DIAMONDS: D } = Suit;
  const hands = TRIO.map(() => ({ suits: [H, S, C, D, H, S, C, D] }));
  const options = { case: "shift", value: { position: { hands } } } as const;
  let { game } = await deal(operator, { seats: TRIO, options });
  const moves = [
    [1, shift.swipe(2, H)],
    [2, shift.give(End.LEFT)],
    [1, shift.place(End.LEFT)],
    [2, shift.place(End.RIGHT)],
    [2, shift.rotate(End.RIGHT, 2)],
  ] as const;
  for (const [seat, move] of moves) ({ game } = await operator.with({ seat }).play(game, move));
  assert.ok(game.view.case === "shift");
  assert.deepEqual(game.view.value.hands[1]?.suits, [D, D, S, C, D, H, S, C]);
});

test("a refusal carries its reason and metadata, and is not retried", async () => {
  const { game, gameId, seats } = await deal(operator);
  const before = tap.exchanges.length;
  await assert.rejects(seats[1].play(game, gridlock.draw()), {
    name: "CardhallError",
    reason: "NOT_YOUR_TURN",
    retryable: false,
  });
  assert.equal(tap.exchanges.length, before + 1);
  await assert.rejects(seats[0].play(game, gridlock.replace("f6", "AS")), {
    reason: "INVALID_REQUEST",
    metadata: { field: "move.gridlock.replace.cell" },
  });
  await assert.rejects(seats[0].play(game, gridlock.swap("a1", "e5")), { reason: "ILLEGAL_MOVE" });
  await assert.rejects(operator.with({ token: "wrong" }).getGame({ gameId }), {
    reason: "BAD_CREDENTIAL",
  });
});

test("an id cannot reach another route", async () => {
  const { gameId } = await deal(operator);
  for (const id of ["", "..", `${gameId}/events`, `${gameId}?atVersion=1`]) {
    await assert.rejects(operator.getGame({ gameId: id }), {
      reason: /INVALID_REQUEST|GAME_NOT_FOUND/,
    });
  }
});

test("lists run across pages, and reads reach past versions", async () => {
  const playerId = crypto.randomUUID();
  const request = { seats: [{ name: "North", playerId }, { name: "South" }] };
  const created = [];
  for (let n = 0; n < 5; n++) created.push((await deal(operator, request)).gameId);
  const listed = await collect(
    operator.listGames({ playerId, kind: GameKind.GRIDLOCK, pageSize: 2 }),
  );
  assert.deepEqual(listed.map((game) => game.gameId).sort(), created.sort());

  const { gameId, seats } = await deal(operator);
  for (const seat of [...seats, ...seats]) await moveOnce(seat, gameId);
  const events = await collect(operator.listEvents({ gameId, afterVersion: 1, pageSize: 3 }));
  assert.deepEqual(
    events.map(({ version }) => version),
    [2, 3, 4, 5],
  );
  assert.equal((await operator.getGame({ gameId, atVersion: 2 })).version, 2);
});

test("a call gives up in time, and says that its outcome is unknown", async (t) => {
  t.after(() => {
    tap.answersToLose = 0;
  });
  tap.answersToLose = Number.POSITIVE_INFINITY;
  const failure = { reason: "NO_ANSWER", outcomeUnknown: true };
  await assert.rejects(operator.getGame({ gameId: "any" }, { timeoutMs: 300 }), failure);
  await assert.rejects(operator.streamChanges({}, { timeoutMs: 300 }).next(), failure);

  const leaving = new AbortController();
  const options = { signal: leaving.signal, onRetry: () => leaving.abort() };
  await assert.rejects(operator.getGame({ gameId: "any" }, options), { name: "AbortError" });
});

test("a wrong address or token is named at once", async () => {
  for (const address of ["", "grpc://localhost:8080", "https://me:secret@localhost", "a b:1"]) {
    assert.throws(() => new Client(address), /is HOST:PORT, or starts with http/);
  }
  assert.throws(
    () => new Client(hall.url, { token: "top\nsecret" }),
    (error: Error) => !error.message.includes("secret"),
  );
  const elsewhere = new Client(hall.url, { fetch: async () => new Response("<h1>Welcome</h1>") });
  await assert.rejects(elsewhere.getGame({ gameId: "any" }), { reason: "BAD_ANSWER" });
  await assert.rejects(elsewhere.streamChanges().next(), { reason: "BAD_ANSWER" });
});

test("any host but loopback gets TLS, unless its address starts with http://", async () => {
  const { port } = new URL(hall.url);
  const onRetry = () => assert.fail("no retry can give a server TLS");
  // Whatever the host's name, the request goes to the worker on loopback.
  const toWorker: typeof fetch = (url, init) =>
    fetch(Object.assign(new URL(String(url)), { hostname: "127.0.0.1" }), init);
  const at = (address: string) =>
    new Client(address, { token: hall.apiKey, fetch: toWorker, WebSocket: null, onRetry });

  await deal(at(`localhost:${port}`));
  await deal(at(`http://cards.test:${port}`));
  const noTls = { reason: "NO_TLS", message: /does not speak TLS.*http:\/\// };
  await assert.rejects(deal(at(`cards.test:${port}`)), noTls);
  await assert.rejects(at(`cards.test:${port}`).play("any").updates().next(), noTls);
});

test("a redirect is not followed", async (t) => {
  const mover = createServer((request, response) => {
    response.writeHead(307, { location: new URL(request.url ?? "", hall.url).href }).end();
  }).listen(0, "127.0.0.1");
  t.after(() => mover.close().closeAllConnections());
  await once(mover, "listening");
  const client = new Client(`127.0.0.1:${(mover.address() as AddressInfo).port}`);
  await assert.rejects(deal(client), { reason: "BAD_ANSWER", message: /redirect/ });
});

test("a stream that an old worker refuses goes on to a newer one", async () => {
  const { gameId, seats } = await deal(hall.operator);
  const error = { status: "FAILED_PRECONDITION", details: [{ reason: "FORMAT_TOO_NEW" }] };
  const refusals = [Response.json({ error }, { status: 400 })];
  const north = seats[0].with({ fetch: async (url, init) => refusals.pop() ?? fetch(url, init) });
  const stream = north.streamState({ gameId });
  assert.deepEqual([(await stream.next()).value?.game.seats[0]?.connected, refusals], [true, []]);
  await stream.return();
});

test("a proxy's own 5xx leaves the outcome unknown, so the call is repeated", async () => {
  const statuses = [500, 520];
  const sent: unknown[] = [];
  const client = hall.operator.with({
    fetch: async (url, init) => {
      sent.push(init?.body);
      const answer = await fetch(url, init);
      const status = statuses.shift();
      return status ? new Response("The origin hung up", { status }) : answer;
    },
  });
  await deal(client);
  assert.deepEqual(sent, Array(3).fill(sent[0]));
});
