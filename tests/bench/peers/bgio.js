// node bgio.js memory|redis   One op = move sent -> both players hold the new state.
const L = require("./lib"),
  { io } = require("socket.io-client");
(async () => {
  const mode = process.argv[2] || "memory",
    port = await L.freePort();
  const redis = mode === "redis" ? await L.startRedis(process.env.AOF) : null;
  const server = await L.start(
    0,
    [process.execPath, __dirname + "/bgio-server.js", port, ...(redis ? [redis.port] : [])],
    port,
  );
  const sizes = {};
  async function open(n) {
    const id = "m" + n,
      socks = [];
    let stateID = 0,
      left = 0,
      done;
    for (const p of ["0", "1"]) {
      const s = io(`http://127.0.0.1:${port}/cards`, {
        transports: ["websocket"],
        forceNew: true,
        reconnection: false,
      });
      s.on("update", (_, st) => {
        sizes.update_bytes ??= JSON.stringify(st).length;
        if (st._stateID !== stateID + 1 || st.G.moves !== stateID + 1 || st.G.hands)
          throw Error("bad update");
        if (--left === 0) {
          stateID++;
          done();
        }
      });
      await new Promise((r) => {
        s.once("sync", r);
        s.emit("sync", id, p, undefined, 2);
      });
      socks.push(s);
    }
    return () =>
      new Promise((r) => {
        const p = String(stateID % 2);
        left = 2;
        done = r;
        socks[p].emit(
          "update",
          { type: "MAKE_MOVE", payload: { type: "play", args: [0], playerID: p } },
          stateID,
          id,
          p,
        );
      });
  }
  const label = `boardgame.io ${mode}${process.env.AUTOPIPE ? " autopipe" : ""}`;
  if (L.cfg.idle) L.finish(await L.measureIdle(label, server, open));
  const ops = [];
  for (let i = 0; i < L.cfg.games; i++) ops.push(await open(i));
  L.finish({
    ...(await L.measure(label, ops, redis ? { server, redis: redis.pid } : { server })),
    ...sizes,
  });
})();
