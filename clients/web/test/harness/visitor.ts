import assert from "node:assert/strict";
import { after, type TestContext } from "node:test";
import axe from "axe-core";
import { type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { type Hall, onPath } from "../../../typescript/test/harness/hall.js";
import { Tap } from "../../../typescript/test/harness/tap.js";

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

const browser = await chromium.launch({
  executablePath: onPath("chromium", "chromium-browser", "google-chrome"),
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/** One person, with a browser context and a recorded line to the server of their own. */
export class Visitor {
  private constructor(
    readonly page: Page,
    readonly tap: Tap,
  ) {}

  /** Opens the page. The test fails if the page throws, breaks its policy or calls another host. */
  static async arrive(
    t: TestContext,
    hall: Hall,
    fragment = "",
    options: BrowserContextOptions = {},
  ) {
    const tap = await Tap.open(hall.url);
    const context = await browser.newContext({ reducedMotion: "reduce", ...options });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    page.on("console", (line) => /Security Policy/.test(line.text()) && faults.push(line.text()));
    page.on("request", (sent) => sent.url().startsWith(tap.url) || faults.push(sent.url()));
    t.after(async () => {
      await context.close();
      tap.close();
      assert.deepEqual(faults, []);
    });
    await page.goto(`${tap.url}/${fragment}`);
    return new Visitor(page, tap);
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  async sees(text: string | RegExp): Promise<void> {
    await this.page.getByText(text).filter({ visible: true }).first().waitFor();
  }

  async takeSeat(name: string): Promise<void> {
    await this.page.getByLabel("Your name").fill(name);
    await this.button("Take a seat").click();
  }

  get gameId(): string {
    return new URLSearchParams(new URL(this.page.url()).hash.slice(1)).get("game") ?? "";
  }

  async version(): Promise<number> {
    return Number(await this.page.locator(".table").getAttribute("data-version"));
  }

  /** Waits until it is this person's move, or until the game is over, when it gives false. */
  async hasMove(): Promise<boolean> {
    await this.page.locator('.table:not([aria-busy="true"]) :is(.yours, .over)').waitFor();
    return (await this.page.locator(".over").count()) === 0;
  }

  /** Does something that makes a move, and waits for the table to change. */
  async move(act: () => Promise<unknown>): Promise<void> {
    const before = await this.version();
    await act();
    await this.page.locator(`.table:not([data-version="${before}"])`).waitFor();
  }

  /** Reaches a control with Tab alone, and presses Enter on it. */
  async tabAndEnter(control: Locator): Promise<void> {
    for (let presses = 0; presses < 80; presses++) {
      if (await control.evaluate((element) => element === document.activeElement)) {
        return this.page.keyboard.press("Enter");
      }
      await this.page.keyboard.press("Tab");
    }
    assert.fail(`Tab never reached ${control}`);
  }

  /** No serious fault for axe, and no sideways scrolling. */
  async audit(): Promise<void> {
    if (!(await this.page.evaluate("'axe' in window"))) await this.page.evaluate(axe.source);
    const violations = await this.page.evaluate<axe.Result[]>(
      "axe.run({ resultTypes: ['violations'] }).then((results) => results.violations)",
    );
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    assert.deepEqual(serious, []);
    const width = await this.page.evaluate<number>("document.documentElement.scrollWidth");
    assert.equal(width, this.page.viewportSize()?.width);
  }

  /** Every JSON message that reached this browser while the game was not over. */
  heardBeforeTheEnd(): string[] {
    return this.tap.exchanges
      .filter(({ path }) => path.startsWith("/v1/"))
      .flatMap(({ received }) => received.split("\n"))
      .map((line) => line.replace(/^data: /, ""))
      .filter((line) => line.startsWith('{"game"') && !line.includes("STATUS_FINISHED"));
  }
}

/** The fragment of a link to a game. */
export function linkTo({ gameId, inviteToken }: { gameId: string; inviteToken?: string }): string {
  return `#game=${gameId}${inviteToken ? `&invite=${inviteToken}` : ""}`;
}
