// Shared measuring code. Server on core 0; load generator and Redis on core 1. Loopback only.
const { spawn, execFileSync } = require("child_process");
const fs = require("fs"),
  net = require("net"),
  os = require("os"),
  readline = require("readline");
const GAMES = 64,
  MOVES = 30;
const sleep = (ms) => new Promise((r) => setTimeout(r, ms));
const kids = [],
  dirs = [];
process.on("exit", () => {
  for (const k of kids) k.kill("SIGKILL");
  for (const d of dirs) fs.rmSync(d, { recursive: true, force: true, maxRetries: 5 });
});
for (const s of ["SIGINT", "SIGTERM"]) process.on(s, () => process.exit(1));
execFileSync("taskset", ["-apc", "1", String(process.pid)]);

const freePort = () =>
  new Promise((r) => {
    const s = net.createServer().listen(0, "127.0.0.1", () => {
      const p = s.address().port;
      s.close(() => r(p));
    });
  });
async function start(core, argv, port, env = {}) {
  const k = spawn("taskset", ["-c", String(core), ...argv.map(String)], {
    stdio: ["ignore", "ignore", "inherit"],
    env: { ...process.env, NODE_ENV: "production", ...env },
  });
  kids.push(k);
  k.on("exit", (c) => {
    console.error(`${argv[0]} exited with ${c}`);
    process.exit(3);
  });
  while (
    !(await new Promise((r) => {
      const s = net
        .connect(port, "127.0.0.1", () => {
          s.destroy();
          r(true);
        })
        .on("error", () => r(false));
    }))
  )
    await sleep(50);
  return k.pid;
}
async function startRedis() {
  const port = await freePort(),
    dir = fs.mkdtempSync(os.tmpdir() + "/peer-redis-");
  const persistence = ["--save", "", "--appendonly", "yes", "--appendfsync", "no"];
  dirs.push(dir);
  return {
    port,
    pid: await start(
      1,
      ["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", dir, ...persistence],
      port,
    ),
  };
}
// Of all its threads, to the nanosecond. Neither Node nor Redis ends a thread while it works.
const cpuUs = (pid) =>
  fs
    .readdirSync(`/proc/${pid}/task`)
    .map((task) => parseInt(fs.readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8")))
    .reduce((sum, ns) => sum + ns / 1000, 0);

// Plays one whole game after another. `open` creates a game, joins and connects both seats, and
// gives { move, close }.
class Table {
  left = 0;
  constructor(open) {
    this.open = open;
  }
  async deal() {
    await this.game?.close();
    this.game = await this.open();
    this.left = MOVES;
  }
  async move() {
    await this.game.move();
    this.left--;
  }
}

async function measure(tables, pids, { warm, seconds, rate }) {
  let latencies = [],
    playing = true;
  const gap = rate ? (tables.length * 1000) / rate : 0;
  const games = tables.map(async (table) => {
    while (playing) {
      if (gap) await sleep(gap * (0.5 + Math.random()));
      if (!table.left) await table.deal();
      const began = performance.now();
      await table.move();
      latencies.push(performance.now() - began);
    }
  });
  await sleep(warm * 1000);
  latencies = [];
  const before = Object.values(pids).map(cpuUs),
    began = performance.now();
  await sleep(seconds * 1000);
  const after = Object.values(pids).map(cpuUs),
    times = Float64Array.from(latencies).sort();
  const result = {
    ops_s: (times.length * 1000) / (performance.now() - began),
    p50_ms: times[times.length >> 1],
    p99_ms: times[Math.floor(times.length * 0.99)],
  };
  Object.keys(pids).forEach((name, i) => {
    result[`${name}_us`] = (after[i] - before[i]) / times.length;
  });
  playing = false;
  await Promise.all(games);
  return result;
}

// Says when it is ready. Then each line of input is a load to play, and gets its result.
async function serve(open, pids) {
  const tables = Array.from({ length: GAMES }, () => new Table(open));
  const stagger = async (table, index) => {
    await table.deal();
    for (let n = 0; n < index % MOVES; n++) await table.move(); // So games end at a steady rate.
  };
  await Promise.all(tables.map(stagger));
  console.log("{}");
  for await (const line of readline.createInterface(process.stdin)) {
    const load = JSON.parse(line);
    const watchdog = setTimeout(() => process.exit(2), (40 + load.warm + load.seconds) * 1000);
    console.log(JSON.stringify(await measure(tables, pids, load)));
    clearTimeout(watchdog);
  }
  process.exit(0);
}
module.exports = { freePort, start, startRedis, serve };
