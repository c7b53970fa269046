import { get, imagesById } from "../lib/api.js";
import { counted, number } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { href } from "../lib/route.js";
import { html } from "../lib/ui.js";
import { Failure, Loading, Notice } from "../parts/notice.js";
import { Tile } from "../parts/tile.js";
import { Viewer } from "./viewer.js";

const GROUPS = 30;
const MEMBERS = 6;
const pixels = (image) => image.width * image.height;

async function load(cursor, signal) {
  const page = await get("/duplicates", { cursor, limit: GROUPS }, signal);
  const images = await imagesById(
    page.groups.flatMap(({ ids }) => ids.slice(0, MEMBERS)),
    signal,
  );
  const groups = page.groups.map(({ size, ids }) => ({ size, images: images.filter(({ id }) => ids.includes(id)) }));
  return { cursor, groups, next: page.next_cursor };
}

export function Duplicates({ params }) {
  const { data, error, retry } = useResource((signal) => load(params.after, signal), [params.after]);

  function content() {
    if (error) return html`<${Failure} error=${error} retry=${retry} />`;
    if (!data) return html`<${Loading} />`;
    if (!data.groups.length) {
      return html`
        <${Notice} icon="good"
          title="No duplicates"><p>Resized and re-saved copies of a picture would show here.</p><//>
      `;
    }
    return html`
      <div class="scroller" key=${data.cursor}>
        <div class="groups">${data.groups.map((group) => html`<${Group} ...${group} />`)}</div>
        <div class="more">
          ${data.cursor && html`<a class="button" href=${href("duplicates")}>First groups</a>`}
          ${data.next && html`<a class="button" href=${href("duplicates", { after: data.next })}>Next groups</a>`}
        </div>
      </div>
    `;
  }

  return html`
    <div class="bar"><h1>Duplicates</h1><p class="quiet">Near-identical pictures, side by side</p></div>
    ${content()}
    <${Viewer} params=${params} images=${data?.groups.flatMap(({ images }) => images) ?? []} />
  `;
}

function Group({ size, images }) {
  const sizes = images.map(pixels);
  const largest = Math.max(...sizes) > Math.min(...sizes) && Math.max(...sizes);
  const member = (image) => html`
    <li>
      <${Tile} image=${image} />
      <p class="name" title=${image.name}>${image.name}</p>
      <p class="quiet">
        ${image.width} × ${image.height} ${pixels(image) === largest && html`<span class="badge">Largest</span>`}
      </p>
    </li>
  `;
  return html`
    <section class="group">
      <h2>
        ${counted(size, "image")}
        ${size > images.length && html`<span class="quiet"> · the first ${number(images.length)}</span>`}
      </h2>
      <ul>${images.map(member)}</ul>
    </section>
  `;
}
