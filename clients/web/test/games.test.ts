import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Bot, Status } from "cardhall-client";
import { deal } from "../../typescript/test/harness/games.js";
import { Hall } from "../../typescript/test/harness/hall.js";
import { linkTo, PHONE, Visitor } from "./harness/visitor.js";

const hall = await Hall.open();
after(() => hall.close());

/** Clicks through Shift. Asking for each suit in turn makes for both hits and misses. */
async function playShift(visitor: Visitor, midway: () => Promise<void>): Promise<void> {
  const offered = visitor.page.locator(".asks .spot, .ends button");
  const target = visitor.page.locator(".others .target").last();
  for (let moves = 1; await visitor.hasMove(); moves++) {
    if (moves === 3) await midway();
    const choice = offered.nth((moves * 5) % (await offered.count()));
    await visitor.move(async () => {
      await choice.click();
      if (await target.count()) await target.click();
    });
  }
}

function assertShiftKeptSecret(visitor: Visitor, seat: number): void {
  const messages = visitor.heardBeforeTheEnd().map((line) => JSON.parse(line));
  const hands = messages.flatMap(({ game }) => game.shift.hands);
  assert.ok(hands.some((hand) => hand.seat === seat && hand.suits.length === 8));
  for (const hand of hands) if (hand.seat !== seat) assert.deepEqual(hand.suits, []);

  for (const event of messages.flatMap(({ events, event }) => events ?? event ?? [])) {
    const { move, asker, target, suit, pushedOut } = event.shift ?? {};
    if (move?.arrange && event.seat !== seat) assert.deepEqual(move.arrange.suits, []);
    if (move?.place && asker !== seat && target !== seat) {
      assert.equal(event.seat === asker ? pushedOut : suit, "SUIT_UNSPECIFIED");
    }
  }
}

test("two people and a bot finish Shift, across a reload and a worker's death", async (t) => {
  const host = await Visitor.arrive(t, hall);
  const form = host.page.getByRole("region", { name: "Shift" });
  await host.page.getByLabel("Your name").fill("North");
  await form.getByLabel("Friends to invite").selectOption("1");
  await form.getByText("More options").click();
  await form.getByLabel("Turn limit").selectOption("30");
  await form.getByLabel("Bot skill").selectOption("Random");
  await host.audit();
  await host.button("Open a Shift table").click();
  const invitation = new URL(await host.page.getByLabel("Invitation link").inputValue());
  await host.audit();

  const guest = await Visitor.arrive(t, hall, invitation.hash, PHONE);
  await guest.takeSeat("East");
  for (const visitor of [host, guest]) {
    await visitor.hasMove();
    await visitor.audit();
    await visitor.button("Keep this order").click();
    await visitor.button("Keep this order").waitFor({ state: "detached" });
  }
  await Promise.all([
    playShift(host, async () => {
      await host.audit();
      await hall.stopWorker();
      await host.sees("Reconnecting…");
      await hall.startWorker();
    }),
    playShift(guest, async () => {
      await guest.page.reload();
      await guest.hasMove();
      await guest.audit();
    }),
  ]);

  const { status, seats } = await hall.operator.getGame({ gameId: host.gameId });
  assert.equal(status, Status.FINISHED);
  assert.deepEqual(
    seats.map(({ name }) => name),
    ["North", "East", "Bot 3"],
  );
  assertShiftKeptSecret(host, 1);
  assertShiftKeptSecret(guest, 2);
  const invite = new URLSearchParams(invitation.hash).get("invite") ?? "";
  assert.ok(guest.tap.exchanges.every(({ path }) => !path.includes(invite)));
  assert.ok(!guest.page.url().includes(invite));
  await guest.audit();
});

/** Clicks through Gridlock, mostly playing cards, since that uses up the deck. */
async function playGridlock(visitor: Visitor, before?: (move: number) => unknown): Promise<void> {
  const held = visitor.button(/^Your /).first();
  const unclaimed = visitor.page.locator(".cell:not(.owned)");
  for (let moves = 1; await visitor.hasMove(); moves++) {
    await before?.(moves);
    if (await visitor.button("Discard").count()) {
      await held.click();
      await visitor.move(() => visitor.button("Discard").click());
    } else if (moves % 5 === 1 || !(await unclaimed.count())) {
      await visitor.move(() => visitor.button(/^(Draw|Skip)$/).click());
    } else {
      await held.click();
      await visitor.move(() => visitor.page.locator(".cell .target").last().click());
    }
  }
}

test("a person finishes Gridlock on a phone with WebSockets blocked, and steps through it", async (t) => {
  const visitor = await Visitor.arrive(t, hall, "", { ...PHONE, blocksSockets: true });
  const { page } = visitor;
  await visitor.audit();
  await page.getByRole("region", { name: "Gridlock" }).getByText("More options").click();
  await page.getByLabel("Diagonals").check();
  await visitor.button("Play Gridlock").click();

  await playGridlock(visitor, (move) => move === 3 && hall.restartWorker("SIGTERM"));
  assert.ok(visitor.tap.exchanges.every(({ path }) => path !== "/v1/play"));

  const { gameId } = visitor;
  const viewAt = async (atVersion?: number) => {
    const { view } = await hall.operator.getGame({ gameId, atVersion });
    assert.ok(view.case === "gridlock");
    return view.value;
  };
  const end = await viewAt();
  assert.deepEqual([end.options?.diagonals, end.deckSize], [true, 0]);
  const scores = end.hands.map(({ score }) => `${score} claimed`);
  assert.deepEqual(await page.locator(".score").allTextContents(), scores);
  await visitor.audit();

  const heard = visitor.heardBeforeTheEnd();
  assert.ok(heard.length > 10);
  for (const message of heard) {
    const { hands, deck } = await viewAt(JSON.parse(message).game.version);
    const secrets = [...(hands[1]?.cards ?? []), ...deck];
    assert.ok(secrets.length >= 3);
    for (const card of secrets) assert.ok(!message.includes(`"${card}"`), `${card} leaked`);
  }

  const ranks = async (version?: number) =>
    (await viewAt(version)).board.map((card) => card.slice(0, -1));
  const steps = [
    ["The deal", 1],
    ["Next move", 2],
    ["Next move", 3],
    ["Previous move", 2],
    ["The end", undefined],
  ] as const;
  for (const [button, version] of steps) {
    await visitor.move(() => visitor.button(button).click());
    if (version) assert.equal(await visitor.version(), version);
    assert.deepEqual(await page.locator(".cells .rank").allTextContents(), await ranks(version));
  }
});

test("a bot's instant answer is shown as a move of its own, with the cards in flight", async (t) => {
  const table = await deal(hall.operator, {
    seats: [{ open: true }, { bot: Bot.GREEDY }],
    seed: "flight",
  });
  const visitor = await Visitor.arrive(t, hall, linkTo(table), { reducedMotion: "no-preference" });
  await visitor.takeSeat("North");
  await visitor.hasMove();
  await visitor.page.evaluate(`
    window.flown = [];
    const animate = Element.prototype.animate;
    Element.prototype.animate = function (...how) {
      flown.push(shadow().querySelector(".table").dataset.version + " " + this.dataset.spot);
      return animate.apply(this, how);
    };`);
  await visitor.button(/^a1,/).click();
  await visitor.move(() => visitor.button(/^b1,/).click());
  await visitor.hasMove();
  const flown = await visitor.page.evaluate<string[]>("flown");
  assert.deepEqual(flown.slice(0, 2).sort(), ["3 a1", "3 b1"]);
  assert.match(flown[2] ?? "", /^4 /);
  assert.equal(new Set(flown).size, flown.length, "no card flies twice");
});
