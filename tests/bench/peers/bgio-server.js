// boardgame.io server: node bgio-server.js PORT REDIS_PORT
const { Server } = require("boardgame.io/server");
const { INVALID_MOVE } = require("boardgame.io/core");
const { Async } = require("boardgame.io/internal");
const [port, redisPort] = process.argv.slice(2).map(Number);
const cards = [..."SHDC"].flatMap((s) => [..."23456789TJQKA"].map((r) => `${s}-${r}-std`));
const game = {
  name: "cards",
  disableUndo: true,
  turn: { minMoves: 1, maxMoves: 1 },
  setup: () => ({
    hands: [cards.slice(0, 13), cards.slice(13, 26)],
    table: cards.slice(26, 38),
    deck: cards.slice(38),
    scores: [0, 0],
    moves: 0,
  }),
  moves: {
    play({ G, playerID }, i) {
      const hand = G.hands[playerID];
      if (!(i >= 0 && i < hand.length)) return INVALID_MOVE;
      G.table.push(hand.splice(i, 1)[0]);
      hand.push(G.deck.shift());
      G.deck.push(G.table.shift());
      G.scores[playerID]++;
      G.moves++;
    },
  },
  endIf: ({ G }) => (G.moves === 30 ? { scores: G.scores } : undefined),
  playerView: ({ G, playerID }) => ({
    hand: G.hands[playerID],
    table: G.table,
    counts: G.hands.map((h) => h.length),
    deck: G.deck.length,
    scores: G.scores,
    moves: G.moves,
  }),
};
class RedisStore extends Async {
  // one round trip per call; no compare-and-set
  async connect() {
    this.r = new (require("ioredis"))(redisPort, "127.0.0.1");
  }
  async createMatch(id, { initialState, metadata }) {
    const s = JSON.stringify(initialState);
    await this.r.mset(
      `${id}:state`,
      s,
      `${id}:initialState`,
      s,
      `${id}:metadata`,
      JSON.stringify(metadata),
    );
  }
  async setState(id, state, log) {
    const p = this.r.pipeline().set(`${id}:state`, JSON.stringify(state));
    if (log?.length) p.rpush(`${id}:log`, ...log.map((e) => JSON.stringify(e)));
    await p.exec();
  }
  async setMetadata(id, m) {
    await this.r.set(`${id}:metadata`, JSON.stringify(m));
  }
  async fetch(id, opts) {
    const keys = ["state", "metadata", "initialState"].filter((k) => opts[k]),
      out = {};
    const [vals, log] = await Promise.all([
      this.r.mget(keys.map((k) => `${id}:${k}`)),
      opts.log && this.r.lrange(`${id}:log`, 0, -1),
    ]);
    keys.forEach((k, i) => {
      out[k] = vals[i] ? JSON.parse(vals[i]) : undefined;
    });
    if (log) out.log = log.map((e) => JSON.parse(e));
    return out;
  }
  async wipe() {}
  async listMatches() {
    return [];
  }
}
Server({ games: [game], origins: [], db: new RedisStore() })
  .run({ port: { port, host: "127.0.0.1" } })
  .then(({ appServer }) => (appServer.keepAliveTimeout = 0)); // The lobby's connections last.
