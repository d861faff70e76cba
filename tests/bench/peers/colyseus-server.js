// Colyseus in-memory room; hands hidden by StateView; one delta patch per move (not the default 50 ms tick).
const { Server, Room } = require("@colyseus/core"),
  { WebSocketTransport } = require("@colyseus/ws-transport");
const { schema, StateView, view } = require("@colyseus/schema");
const cards = [..."SHDC"].flatMap((s) => [..."23456789TJQKA"].map((r) => `${s}-${r}-std`));
const Player = schema({ hand: ["string"], score: "uint32" });
view()(Player.prototype, "hand");
const State = schema({ players: [Player], table: ["string"], moves: "uint32" });
class Cards extends Room {
  onCreate() {
    this.maxClients = 2;
    this.deck = cards.slice(38);
    const s = new State();
    s.moves = 0;
    s.table.push(...cards.slice(26, 38));
    for (const i of [0, 1]) {
      const p = new Player();
      p.score = 0;
      p.hand.push(...cards.slice(13 * i, 13 * i + 13));
      s.players.push(p);
    }
    this.state = s;
    this.patchRate = null;
    this.onMessage("play", (c, i) => {
      if (c.userData !== s.moves % 2) return;
      const p = s.players[c.userData],
        t = s.moves % 12;
      this.deck.push(s.table[t]);
      s.table[t] = p.hand[i];
      p.hand[i] = this.deck.shift();
      p.score++;
      s.moves++;
      this.broadcastPatch();
    });
  }
  onJoin(c) {
    c.userData = this.clients.length - 1;
    c.view = new StateView();
    c.view.add(this.state.players[c.userData]);
  }
}
const server = new Server({ transport: new WebSocketTransport(), greet: false });
server.define("cards", Cards);
server.listen(Number(process.argv[2]), "127.0.0.1");
