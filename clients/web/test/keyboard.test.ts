import assert from "node:assert/strict";
import { after, test } from "node:test";
import { collect } from "../../typescript/test/harness/games.js";
import { Hall } from "../../typescript/test/harness/hall.js";
import { Visitor } from "./harness/visitor.js";

const hall = await Hall.open();
after(() => hall.close());

async function ownMoves({ gameId }: Visitor): Promise<string[]> {
  const events = await collect(hall.operator.listEvents({ gameId }));
  return events.flatMap(({ seat, change }) => {
    const isMove = change.case === "shift" || change.case === "gridlock";
    return seat === 1 && isMove ? (change.value.move?.action.case ?? []) : [];
  });
}

test("Gridlock is played by keyboard alone", async (t) => {
  const visitor = await Visitor.arrive(t, hall);
  const { keyboard } = visitor.page;
  const enter = async (name: string | RegExp) => visitor.tabAndEnter(visitor.button(name).first());
  /** Tabs into the grid, and walks to a cell with the arrows. */
  async function enterCell(cell: string) {
    while (!(await visitor.page.locator("[data-cell]:focus").count())) await keyboard.press("Tab");
    for (let step = 0; step < 4; step++) await keyboard.press("ArrowLeft");
    for (let step = 0; step < 4; step++) await keyboard.press("ArrowUp");
    for (let step = "abcde".indexOf(cell.charAt(0)); step > 0; step--)
      await keyboard.press("ArrowRight");
    for (let step = Number(cell.charAt(1)); step > 1; step--) await keyboard.press("ArrowDown");
    await keyboard.press("Enter");
  }
  const cellOf = async (selector: string) =>
    (await visitor.page.locator(selector).last().getAttribute("data-cell")) ?? "";

  await enter("Play Gridlock");
  await visitor.hasMove();
  await enter(/^Play /);
  await keyboard.press("Escape");
  assert.equal(await visitor.page.locator(".target").count(), 0);
  await keyboard.press("Space");
  await visitor.move(async () => enterCell(await cellOf(".target")));
  await visitor.hasMove();
  await enterCell(await cellOf('[data-cell][aria-disabled="false"]'));
  await visitor.move(async () => enterCell(await cellOf(".target")));
  for (const name of ["Draw", /^Discard /]) {
    await visitor.hasMove();
    await visitor.move(() => enter(name));
  }
  assert.deepEqual(await ownMoves(visitor), ["replace", "swap", "draw", "discard"]);

  await enter("Rules");
  await visitor.sees("Anthony Mattox");
  await visitor.audit();
  await keyboard.press("Escape");
  await enter("Resign");
  await visitor.tabAndEnter(
    visitor.page.getByRole("dialog").getByRole("button", { name: "Resign" }),
  );
  await visitor.sees("Bot 2 wins");
});

test("Shift is played by keyboard alone", async (t) => {
  const visitor = await Visitor.arrive(t, hall);
  const enter = (name: string | RegExp) => visitor.tabAndEnter(visitor.button(name).first());
  const order = () =>
    visitor.page.locator(".own .card").evaluateAll((cards) => cards.map((card) => card.ariaLabel));

  await enter("Play Shift");
  await visitor.hasMove();
  const dealt = await order();
  // Bringing the first card's twin next to it makes an order that the server must refuse.
  await enter(/^Card 2,/);
  await enter(new RegExp(`^Card ${dealt.lastIndexOf(dealt[0] ?? "") + 1},`));
  assert.equal((await order())[1], dealt[0]);
  await enter("Play this order");
  await visitor.page.getByRole("alert").waitFor();
  await enter("Undo");
  assert.deepEqual(await order(), dealt);
  await enter("Keep this order");
  await visitor.page.locator(".own .pick").first().waitFor({ state: "detached" });

  const made = async (move: string) => (await ownMoves(visitor)).includes(move);
  while (!((await made("rotate")) && (await made("place"))) && (await visitor.hasMove())) {
    const wanted = (await made("rotate")) ? /^(Ask|Give|Place) / : /^(Shift|Give|Place) /;
    const choices = visitor.button(wanted);
    const choice = choices.nth((await visitor.version()) % (await choices.count()));
    await visitor.move(() => visitor.tabAndEnter(choice));
  }
  assert.ok(await made("rotate"));
});
