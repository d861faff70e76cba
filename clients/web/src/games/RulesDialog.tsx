import { Dialog } from "../page/Dialog.js";
import type { CardGame, Variant } from "./CardGame.js";

export function RulesDialog({ cardGame, variants }: { cardGame: CardGame; variants: Variant[] }) {
  return (
    <Dialog opener="Rules" title={`How to play ${cardGame.title}`}>
      <cardGame.Rules />
      {variants.length > 0 && <h3>Variants</h3>}
      {variants.map(({ label, hint }) => (
        <p key={label}>
          <b>{label}.</b> {hint}
        </p>
      ))}
    </Dialog>
  );
}
