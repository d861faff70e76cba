// Whole games on boardgame.io with Redis. A move is done when both players hold the new state.
// This writes Socket.IO's packets itself, so that its own time adds little to a move's latency.
const L = require("./lib"),
  http = require("http"),
  WebSocket = require("ws");

// Joins the game's namespace and sends `sync`. Resolves once the state has come.
const connect = (port, sync, onUpdate) =>
  new Promise((resolve) => {
    const url = `ws://127.0.0.1:${port}/socket.io/?EIO=4&transport=websocket`,
      socket = new WebSocket(url, { perMessageDeflate: false }),
      emit = (...event) => socket.send("42/cards," + JSON.stringify(event));
    socket.on("message", (data) => {
      const packet = data.toString();
      if (packet[0] === "0") return socket.send("40/cards,");
      if (packet === "2") return socket.send("3"); // A ping.
      if (packet.startsWith("40")) return emit("sync", ...sync);
      const [event, , state] = JSON.parse(packet.slice("42/cards,".length));
      if (event === "sync") resolve({ emit, close: () => socket.close() });
      if (event === "update") onUpdate(state);
    });
  });

(async () => {
  const port = await L.freePort(),
    redis = await L.startRedis();
  const argv = [process.execPath, __dirname + "/bgio-server.js", port, redis.port];
  const server = await L.start(0, argv, port);
  const agent = new http.Agent({ keepAlive: true }),
    headers = { "content-type": "application/json" };
  const lobby = (path, body) =>
    new Promise((resolve, reject) => {
      const url = `http://127.0.0.1:${port}/games/cards/${path}`;
      const request = http.request(url, { method: "POST", agent, headers }, async (response) => {
        let text = "";
        for await (const chunk of response) text += chunk;
        response.statusCode === 200 ? resolve(JSON.parse(text)) : reject(Error(text));
      });
      request.on("error", reject).end(JSON.stringify(body));
    });
  async function open() {
    const { matchID: id } = await lobby("create", { numPlayers: 2 });
    const socks = [],
      credentials = [];
    for (const playerID of ["0", "1"]) {
      const joined = await lobby(`${id}/join`, { playerID, playerName: "Player " + playerID });
      credentials.push(joined.playerCredentials);
    }
    let stateID = 0,
      left = 0,
      done;
    const onUpdate = ({ _stateID, G }) => {
      if (_stateID !== stateID + 1 || G.moves !== stateID + 1 || G.hands) throw Error("bad update");
      if (--left === 0) {
        stateID++;
        done();
      }
    };
    for (const p of ["0", "1"]) socks.push(await connect(port, [id, p, credentials[p], 2], onUpdate));
    const move = () =>
      new Promise((r) => {
        const p = String(stateID % 2);
        left = 2;
        done = r;
        socks[p].emit(
          "update",
          {
            type: "MAKE_MOVE",
            payload: { type: "play", args: [0], playerID: p, credentials: credentials[p] },
          },
          stateID,
          id,
          p,
        );
      });
    return { move, close: () => socks.forEach((s) => s.close()) };
  }
  await L.serve(open, { server, redis: redis.pid });
})();
