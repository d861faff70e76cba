// node bgio.js memory|redis|pipelined   One op = move sent -> both players hold the new state.
const L = require("./lib"),
  { io } = require("socket.io-client");
(async () => {
  const mode = process.argv[2] || "memory",
    port = await L.freePort();
  const redis = mode === "memory" ? null : await L.startRedis();
  const server = await L.start(
    0,
    [process.execPath, __dirname + "/bgio-server.js", port, ...(redis ? [redis.port] : [])],
    port,
    mode === "pipelined" ? { AUTOPIPE: "1" } : {},
  );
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
  await L.serve(open, redis ? { server, redis: redis.pid } : { server });
})();
