import { LOGO, request, storeKey } from "../lib/api.js";
import { html, useEffect, useRef, useState } from "../lib/ui.js";

export function Unlock() {
  const [trouble, setTrouble] = useState();
  const field = useRef();
  useEffect(() => field.current.focus(), []);

  async function onSubmit(event) {
    event.preventDefault();
    const key = field.current.value.trim();
    try {
      await request("GET", "/access", { key });
      storeKey(key);
      location.reload();
    } catch (error) {
      setTrouble(error.status === 401 ? "That key was not accepted. Check it and try again." : error.message);
    }
  }

  return html`
    <form class="notice" onSubmit=${onSubmit}>
      <img src=${LOGO} alt="" width="56" height="56" />
      <h1>This collection needs a key</h1>
      <p>Enter the full key or the read-only one. It is kept in this browser.</p>
      <div class="actions">
        <input ref=${field} type="password" aria-label="Key" placeholder="Key" autocomplete="current-password"
          pattern="[ -~]+" required />
        <button type="submit" class="button primary">Unlock</button>
      </div>
      <p class="trouble" role="alert">${trouble}</p>
    </form>
  `;
}
