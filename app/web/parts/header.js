import { forgetKey, LOGO, storedKey } from "../lib/api.js";
import { searchByFile } from "../lib/pictures.js";
import { go, href } from "../lib/route.js";
import { useService } from "../lib/service.js";
import { html, useLayoutEffect, useRef } from "../lib/ui.js";
import { AddButtons, Choose } from "./choose.js";
import { Icon, IconButton } from "./icon.js";
import { NEW_SHARE, Palette } from "./palette.js";

const PLACES = [
  ["library", "Library", "picture"],
  ["tags", "Tags", "tag"],
  ["classes", "Classes", "building"],
  ["duplicates", "Duplicates", "copies"],
  ["status", "Status", "pulse"],
];

export function Header({ view, words }) {
  const { readOnly } = useService();
  const place = ([name, label, icon]) => html`
    <a href=${href(name)} aria-current=${name === view ? "page" : null}><${Icon} name=${icon} />${label}</a>
  `;
  return html`
    <header class="top">
      <a class="brand" href=${href("library")} aria-label="Lookalike">
        <img src=${LOGO} alt="" /><span>Lookalike</span>
      </a>
      <nav aria-label="Views">${PLACES.map(place)}</nav>
      <${SearchBar} words=${words} />
      ${readOnly ? html`<span class="badge">Read-only</span>` : html`<${AddMenu} />`}
      ${storedKey() && html`<${IconButton} icon="key" label="Forget the key" onClick=${signOut} />`}
    </header>
  `;
}

function signOut() {
  forgetKey();
  location.reload();
}

function SearchBar({ words }) {
  const { status } = useService();
  const byPicture = { input: { accept: "image/*,.heic,.heif" }, chosen: ([file]) => searchByFile(file) };
  function byColor(hex) {
    document.getElementById("colors").hidePopover();
    go(href("search", { color: `${hex}:${NEW_SHARE}` }));
  }
  return html`
    <div class="searchbar" role="search" data-zone="search">
      ${
        status.text_search
          ? html`
            <${Words} words=${words} />
            <${Choose} class="round" aria-label="Search by a picture" title="Search by a picture" ...${byPicture}>
              <${Icon} name="picture" />
            <//>`
          : html`
            <${Choose} class="field" ...${byPicture}>
              <${Icon} name="search" /><span>Search by a picture<span class="wide">: choose, drop or paste</span></span>
            <//>`
      }
      <${IconButton} icon="colors" label="Search by colour" popovertarget="colors" />
      <div id="colors" class="menu" popover="auto"><p>Search by colour</p><${Palette} pick=${byColor} /></div>
    </div>
  `;
}

function Words({ words = "" }) {
  const field = useRef();
  useLayoutEffect(() => {
    if (document.activeElement !== field.current) field.current.value = words;
  }, [words]);
  function onSubmit(event) {
    event.preventDefault();
    const text = field.current.value.trim();
    if (text) go(href("search", { text }));
  }
  return html`
    <form class="field" onSubmit=${onSubmit}>
      <${Icon} name="search" />
      <input type="search" ref=${field} maxlength="1000" autocomplete="off"
        aria-label="Search by words" placeholder="Describe a picture, or drop one" />
    </form>
  `;
}

function AddMenu() {
  return html`
    <button type="button" class="button primary add" popovertarget="add" aria-label="Add" data-zone="add">
      <${Icon} name="add" /><span class="wide">Add</span>
    </button>
    <div id="add" class="menu" popover="auto">
      <p>Drop files or a folder on the page, or</p>
      <${AddButtons} started=${() => document.getElementById("add").hidePopover()} />
    </div>
  `;
}
