import { render } from "preact";
import { Lobby } from "./lobby/Lobby.js";
import { useAddress } from "./page/address.js";
import { Door } from "./table/Door.js";

function Page() {
  const { gameId, invite } = useAddress();
  return gameId ? <Door key={gameId} gameId={gameId} invite={invite} /> : <Lobby />;
}

render(<Page />, document.getElementById("page") as HTMLElement);
