import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Bot, Visibility } from "cardhall-client";
import type { Route } from "playwright-core";
import { deal, moveOnce, SHIFT } from "../../typescript/test/harness/games.js";
import { Hall } from "../../typescript/test/harness/hall.js";
import { linkTo, PHONE, Visitor } from "./harness/visitor.js";

const hall = await Hall.open(["--allow-anonymous", "--heartbeat=500ms"]);
after(() => hall.close());

const ONE_OPEN = [{ name: "North" }, { open: true }];

test("a listed game is found, joined and watched, and a hostile name stays text", async (t) => {
  const name = `<img src=x onerror=alert(1)>${"W".repeat(36)}`;
  const { gameId, seats } = await deal(hall.operator, {
    seats: [{ name }, { open: true }],
    visibility: Visibility.LISTED,
  });
  const visitor = await Visitor.arrive(t, hall, "", PHONE);
  const staysText = async () => {
    await visitor.sees(name);
    assert.equal(await visitor.page.locator('img[src="x"]').count(), 0);
    await visitor.audit();
  };
  await staysText();
  await visitor.page.getByRole("link", { name: /1 seat open/ }).click();
  await visitor.sees("Waiting for 1 more player");
  await staysText();
  await visitor.takeSeat("South");
  await visitor.sees(`${name} to move`);
  await staysText();

  const watcher = await Visitor.arrive(t, hall);
  await watcher.page.getByRole("link", { name: /Watch/ }).click();
  await watcher.move(() => moveOnce(seats[0], gameId));
  await watcher.sees("South to move");
  assert.equal(await watcher.page.locator('.hand, .pick[aria-disabled="false"]').count(), 0);

  await visitor.page.getByRole("link", { name: "Cardhall lobby" }).click();
  await visitor.page.getByRole("link", { name: /Your move/ }).click();
  assert.ok(await visitor.hasMove());
  await hall.operator.deleteGame({ gameId });
  await visitor.sees("The game was deleted");
  await visitor.page.reload();
  await visitor.sees("No such table");
});

test("the fullest tables fit a phone, and show the clock", async (t) => {
  for (const [size, game] of [
    [10, { options: SHIFT }],
    [6, {}],
  ] as const) {
    const seats = [{ open: true }, ...Array(size - 1).fill({ bot: Bot.RANDOM })];
    const table = await deal(hall.operator, {
      ...game,
      seats,
      clock: { moveTime: { seconds: 600n } },
    });
    const visitor = await Visitor.arrive(t, hall, linkTo(table), PHONE);
    await visitor.takeSeat("North");
    await visitor.hasMove();
    await visitor.page
      .getByRole("timer")
      .getByText(/^[89]:\d\d$/)
      .waitFor();
    await visitor.audit();
  }
});

test("a seat can be left and taken again, and a damaged invitation is explained", async (t) => {
  const table = await deal(hall.operator, {
    seats: [...ONE_OPEN, { open: true }],
    visibility: Visibility.PRIVATE,
  });
  const visitor = await Visitor.arrive(t, hall, linkTo(table).slice(0, -4));
  await visitor.sees("This invitation does not work");
  await visitor.page.goto(`${visitor.tap.url}/${linkTo(table)}).`);
  await visitor.takeSeat("East");
  await visitor.button("Leave the table").click();
  await visitor.sees("Waiting for 2 more players");
  await visitor.takeSeat("West");
  await visitor.sees("Waiting for 1 more player");
  assert.equal((await hall.operator.getGame({ gameId: table.gameId })).seats[1]?.name, "West");
});

test("the table goes back when Redis forgets a move", async (t) => {
  const { gameId, seats } = await deal(hall.operator);
  const rewind = await hall.checkpoint();
  const watcher = await Visitor.arrive(t, hall, linkTo({ gameId }));
  await watcher.move(() => moveOnce(seats[0], gameId));
  await watcher.move(rewind);
  await watcher.sees("The server lost its newest moves");
  assert.deepEqual(await watcher.page.locator(".log li").allTextContents(), ["The table opened."]);
});

test("where creating takes a key, the page says so, and invitations work", async (t) => {
  const keyed = await Hall.open([]);
  t.after(() => keyed.close());
  const visitor = await Visitor.arrive(t, keyed);
  await visitor.sees("This server needs a key to create games.");
  assert.equal(await visitor.button(/^Play /).count(), 0);
  await visitor.audit();

  const table = await deal(keyed.operator, { seats: ONE_OPEN, firstSeat: 2 });
  await visitor.page.goto(`${visitor.tap.url}/${linkTo(table)}`);
  await visitor.takeSeat("South");
  await visitor.move(() => visitor.button("Draw").click());
  await visitor.sees("Choose a card to discard.");
});

/** Does something that posts, lets the server act on it, and reloads before the page hears back. */
async function reloadInFlight({ page }: Visitor, act: () => Promise<void>): Promise<string> {
  const answer = new Promise<string>((resolve) => {
    const swallow = async (route: Route) => resolve(await (await route.fetch()).text());
    page.route(/\/v1\/games(\/\w+\/join)?$/, swallow, { times: 1 }).then(act);
  });
  const { gameId } = JSON.parse(await answer).game;
  await page.reload();
  return gameId;
}

test("a reload in the middle of a join or a create keeps the seat", async (t) => {
  const table = await deal(hall.operator, { seats: ONE_OPEN, firstSeat: 2 });
  const visitor = await Visitor.arrive(t, hall, linkTo(table));
  await reloadInFlight(visitor, () => visitor.takeSeat("South"));
  await visitor.move(() => visitor.button("Draw").click());

  await visitor.page.getByRole("link", { name: "Cardhall lobby" }).click();
  const created = await reloadInFlight(visitor, () =>
    visitor
      .button(/^Play /)
      .last()
      .click(),
  );
  assert.ok(await visitor.hasMove());
  assert.equal(visitor.gameId, created);
  const stored = await visitor.page.evaluate<string[]>("Object.keys(localStorage)");
  assert.ok(!stored.some((key) => key.includes("request")));
});

test("a second tab shares the seat that the first one takes", async (t) => {
  const table = await deal(hall.operator, { seats: [...ONE_OPEN, { open: true }] });
  const visitor = await Visitor.arrive(t, hall, linkTo(table));
  const tab = await visitor.page.context().newPage();
  await tab.goto(visitor.page.url());
  await tab.getByRole("button", { name: "Take a seat" }).waitFor();
  await visitor.takeSeat("East");
  await tab.getByRole("button", { name: "Leave the table" }).waitFor();
});
