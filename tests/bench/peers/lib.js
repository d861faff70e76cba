// Shared measuring code. Server on core 0; load generator and Redis on core 1. Loopback only.
// Env: GAMES=64 SECS=5 REPEATS=3 RATE=<total ops/s, 0 = closed loop> IDLE=<n idle clients> REDIS_SERVER=<path>
const { spawn, execFileSync } = require("child_process");
const fs = require("fs"),
  net = require("net"),
  os = require("os");
const num = (k, d) => Number(process.env[k] ?? d);
const cfg = {
  games: num("GAMES", 64),
  secs: num("SECS", 5),
  repeats: num("REPEATS", 3),
  rate: num("RATE", 0),
  idle: num("IDLE", 0),
  warm: num("WARM", 2),
};
const sleep = (ms) => new Promise((r) => setTimeout(r, ms));
const kids = [],
  dirs = [];
process.on("exit", () => {
  for (const k of kids) k.kill("SIGKILL");
  for (const d of dirs) fs.rmSync(d, { recursive: true, force: true, maxRetries: 5 });
});
for (const s of ["SIGINT", "SIGTERM"]) process.on(s, () => process.exit(1));
setTimeout(
  () => {
    console.error("watchdog: run took too long");
    process.exit(2);
  },
  (40 + cfg.warm + cfg.secs * cfg.repeats) * 1000,
).unref();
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
async function startRedis(aof) {
  const port = await freePort(),
    dir = fs.mkdtempSync(os.tmpdir() + "/peer-redis-");
  dirs.push(dir);
  const bin = process.env.REDIS_SERVER || "redis-server";
  const extra = aof
    ? ["--appendonly", "yes", "--appendfsync", aof, "--auto-aof-rewrite-percentage", 0]
    : [];
  return {
    port,
    pid: await start(
      1,
      [bin, "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", dir, ...extra],
      port,
    ),
  };
}
const cpuUs = (pid) => {
  const f = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (+f[11] + +f[12]) * 1e4;
};
const rssKb = (pid) => +/VmRSS:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1];
const round = (x) => Math.round(x * 100) / 100;

// ops: one async function per game; each call is one operation (or `weight` operations).
async function measure(label, ops, pids, weight = 1) {
  let lat = [],
    stop = false;
  const gap = cfg.rate ? (ops.length * 1000) / cfg.rate : 0;
  for (const op of ops)
    (async () => {
      while (!stop) {
        if (gap) await sleep(gap * (0.5 + Math.random()));
        const t = performance.now();
        await op();
        lat.push(performance.now() - t);
      }
    })().catch((e) => {
      console.error(e);
      process.exit(4);
    });
  await sleep(cfg.warm * 1000);
  pids = { ...pids, load: process.pid };
  const runs = [];
  for (let i = 0; i < cfg.repeats; i++) {
    lat = [];
    const c0 = Object.values(pids).map(cpuUs),
      t0 = performance.now();
    await sleep(cfg.secs * 1000);
    const dt = (performance.now() - t0) / 1000,
      c1 = Object.values(pids).map(cpuUs),
      l = Float64Array.from(lat).sort(),
      n = l.length * weight;
    const r = { ops_s: n / dt, p50_ms: l[l.length >> 1], p99_ms: l[Math.floor(l.length * 0.99)] };
    Object.keys(pids).forEach((k, j) => {
      r[k + "_us"] = (c1[j] - c0[j]) / n;
      r[k + "_busy"] = (c1[j] - c0[j]) / dt / 1e6;
    });
    runs.push(r);
  }
  stop = true;
  const out = { label, rate: cfg.rate };
  for (const k in runs[0])
    out[k] = round(runs.map((r) => r[k]).sort((a, b) => a - b)[runs.length >> 1]);
  return { ...out, server_us_runs: runs.map((r) => Math.round(r.server_us)) };
}
// open(i) connects one game with two clients.
async function measureIdle(label, pid, open) {
  for (let i = 0; i < 10; i++) await open("warm" + i);
  await sleep(1000);
  const before = rssKb(pid);
  for (let i = 0; i < cfg.idle / 2; i += 10)
    await Promise.all(Array.from({ length: 10 }, (_, j) => open(i + j)));
  await sleep(4000);
  return {
    label,
    clients: cfg.idle,
    base_rss_mb: round(before / 1024),
    rss_kb_per_client: round((rssKb(pid) - before) / cfg.idle),
  };
}
const finish = (o) => {
  console.log(JSON.stringify(o));
  process.exit(0);
};
module.exports = { cfg, sleep, freePort, start, startRedis, measure, measureIdle, finish };
