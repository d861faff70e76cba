import { render } from "preact";
import { Lobby } from "./lobby/Lobby.js";
import { useAddress } from "./page/address.js";
import { TablePage } from "./table/TablePage.js";

function Page() {
  const { gameId, invite } = useAddress();
  return gameId ? <TablePage key={gameId} gameId={gameId} invite={invite} /> : <Lobby />;
}

render(<Page />, document.getElementById("page") as HTMLElement);
