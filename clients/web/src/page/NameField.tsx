import { useState } from "preact/hooks";
import { playerName, savePlayerName } from "./storage.js";

/** The name that this browser's player sits down under. It is saved as it is typed. */
export function NameField({ required = false }) {
  const [name, setName] = useState(playerName);
  return (
    <label class="field name-field">
      <span>Your name</span>
      <input
        type="text"
        value={name}
        required={required}
        maxLength={64}
        placeholder={required ? "" : "Optional"}
        autocomplete="nickname"
        onInput={({ currentTarget: { value } }) => {
          setName(value);
          savePlayerName(value);
        }}
      />
    </label>
  );
}
