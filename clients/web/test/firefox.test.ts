// Playwright needs a command that Firefox ESR lacks, so Puppeteer drives it, over WebDriver BiDi.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Bot, Reason } from "cardhall-client";
import { launch } from "puppeteer-core";
import { deal, moveOnce } from "../../typescript/test/harness/games.js";
import { Hall, onPath } from "../../typescript/test/harness/hall.js";

test("a person finishes Gridlock in Firefox, on one screen", async (t) => {
  const hall = await Hall.open();
  t.after(() => hall.close());
  const browser = await launch({
    browser: "firefox",
    executablePath: onPath("firefox-esr", "firefox"),
    extraPrefsFirefox: { "ui.prefersReducedMotion": 1 },
    defaultViewport: { width: 740, height: 360 },
    timeout: 60_000,
  });
  t.after(() => browser.close());
  const page = await browser.newPage();
  const faults: unknown[] = [];
  page.on("pageerror", (error) => faults.push(error));
  // Puppeteer sees a change in a shadow root only if it is waiting for something to be visible.
  const find = (selector: string) =>
    page.waitForSelector(`body >>> ${selector}`, { visible: true });
  async function press(selector: string) {
    await (await find(`${selector}[aria-disabled="false"]`))?.click();
  }

  const seats = [{ open: true }, ...Array(2).fill({ bot: Bot.GREEDY })];
  const { gameId, inviteToken } = await deal(hall.operator, { seats, seed: "firefox" });
  await page.goto(`${hall.url}/#game=${gameId}&invite=${inviteToken}`);
  await (await find("input"))?.type("North");
  await press('[type="submit"]');
  for (;;) {
    await find('.table[aria-busy="false"] :is(.yours, .over)');
    assert.equal(await (await find(".hall"))?.evaluate((box) => box.scrollHeight), 360);
    if (await page.$("body >>> .over")) break;
    const version = await (await find(".table"))?.evaluate((it) => it.getAttribute("data-version"));
    if (await page.$("body >>> .cell:not(.owned)")) {
      await press(".hand .spot");
      await press(".cell .target");
    } else {
      // Once every cell is claimed, the first card may have nowhere to go.
      await moveOnce(hall.operator.with({ seat: 1 }), gameId);
    }
    await find(`.table:not([data-version="${version}"])`);
  }
  assert.equal((await hall.operator.getGame({ gameId })).outcome?.reason, Reason.COMPLETED);
  assert.deepEqual(faults, []);
});
