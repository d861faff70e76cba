import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { Hall, ROOT } from "./harness/hall.js";

const EXAMPLE = join(ROOT, "clients/typescript/examples/bot.ts");

test("the packed client type-checks and plays a game outside the checkout", async (t) => {
  const project = mkdtempSync(join(tmpdir(), "cardhall-"));
  t.after(() => rmSync(project, { recursive: true }));
  const run = async (program: string, ...flags: string[]) =>
    (await promisify(execFile)(program, flags, { cwd: project })).stdout.trim();

  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  copyFileSync(EXAMPLE, join(project, "bot.ts"));
  const tarball = await run("npm", "pack", "--silent", join(ROOT, "clients/typescript"));
  await run("npm", "install", "--prefer-offline", `./${tarball}`, "@types/node@20");
  const tsc = join(ROOT, "clients/node_modules/.bin/tsc");
  await run(tsc, "--strict", "--module", "nodenext", "--types", "node", "bot.ts");

  const hall = await Hall.open();
  t.after(() => hall.close());
  assert.match(await run("node", "bot.js", hall.url), /^1 (WIN|DRAW|LOSS)\n2 (WIN|DRAW|LOSS)$/);
});

test("the manual shows the example as it is", () => {
  const manual = readFileSync(join(ROOT, "docs/typescript.md"), "utf8");
  assert.ok(manual.includes(readFileSync(EXAMPLE, "utf8")));
});
