import { imagesById } from "../../lib/api.js";
import { counted, dotted, fileSize, number, sum } from "../../lib/format.js";
import { useAction, useLive, useSettled } from "../../lib/resource.js";
import { href } from "../../lib/route.js";
import { useService } from "../../lib/service.js";
import { html, useState } from "../../lib/ui.js";
import { Button } from "../../parts/icon.js";
import { Loaded, Notice, Trouble } from "../../parts/notice.js";
import { Tile, useViewed } from "../../parts/tile.js";
import { measurements } from "../viewer/details.js";
import { Viewer } from "../viewer/viewer.js";
import { ConfirmMerge, ConfirmMergeAll, everyGroup, listGroups, memberIds } from "./merging.js";

const GROUPS = 30;

async function load(cursor, signal) {
  const page = await listGroups({ cursor, limit: GROUPS }, signal);
  const images = new Map((await imagesById(page.groups.flatMap(memberIds), signal)).map((image) => [image.id, image]));
  const withMembers = (group) => ({ ...group, members: memberIds(group).flatMap((id) => images.get(id) ?? []) });
  const groups = page.groups.map(withMembers).filter(({ members }) => members.length > 1);
  return { cursor, groups, total: page.total, next: page.next_cursor };
}

export function Duplicates({ params }) {
  const { readOnly } = useService();
  const page = useLive((signal) => load(params.after, signal), [params.after]);
  const all = useSettled(everyGroup, []).data;
  const [chosen, setChosen] = useState(new Set()); // The keepers that the person prefers to the service's.
  const [question, setQuestion] = useState(null);
  const { run, isBusy, error } = useAction();
  const close = () => setQuestion(null);
  useViewed((id, hasClosed) => hasClosed && document.querySelector(`.group [data-id="${id}"] a`)?.focus());

  const keeperId = (group) => memberIds(group).find((id) => chosen.has(id)) ?? group.keep;
  const choose = (group, id) =>
    setChosen(new Set([...[...chosen].filter((each) => !memberIds(group).includes(each)), id]));
  async function askForAll() {
    // They are read afresh, since a picture may have changed while the totals held still.
    const groups = (await everyGroup()).map((group) => ({ ids: memberIds(group), keep: keeperId(group) }));
    setQuestion(html`<${ConfirmMergeAll} groups=${groups} close=${close} />`);
  }
  const group = (each) => html`
    <${Group} key=${each.ids[0]} group=${each} keeperId=${keeperId(each)} choose=${(id) => choose(each, id)}
      ask=${(keeper, spares) => setQuestion(html`<${ConfirmMerge} keeper=${keeper} spares=${spares} close=${close} />`)} />
  `;

  function content({ cursor, groups, total, next }) {
    if (!total) {
      return html`<${Notice} icon="good" title="No duplicates"><p>Resized and re-saved copies of a picture would show here.</p><//>`;
    }
    return html`
      <div class="scroller" key=${cursor}>
        <div class="groups">${groups.map(group)}</div>
        <div class="more">
          ${cursor && html`<a class="button" href=${href("duplicates")}>First groups</a>`}
          ${next && html`<a class="button" href=${href("duplicates", { after: next })}>Next groups</a>`}
        </div>
      </div>
    `;
  }

  const spare = all && fileSize(sum(all.map(({ spare_bytes }) => spare_bytes)));
  return html`
    <div class="bar">
      <h1>Duplicates</h1>
      <p class="quiet">${all?.length ? `${counted(all.length, "group")} · ${spare} to be won` : "Copies of one picture, side by side"}</p>
      ${!readOnly && all?.length > 1 && html`<${Button} icon="copies" aria-busy=${isBusy} onClick=${() => run(askForAll)}>Merge all<//>`}
    </div>
    <${Trouble} error=${error} />
    <${Loaded} resource=${page}>${content}<//>
    <${Viewer} params=${params} images=${page.data?.groups.flatMap(({ members }) => members) ?? []} />
    ${question}
  `;
}

function Group({ group, keeperId, choose, ask }) {
  const { readOnly } = useService();
  const { members, size, identical } = group;
  const keeper = members.find(({ id }) => id === keeperId) ?? members[0];
  const spares = members.filter((image) => image !== keeper);
  // The service counts for its own keeper. With another, the two swap places.
  const spareBytes = group.spare_bytes + (members[0].file.bytes - keeper.file.bytes);

  const member = (image) => html`
    <li key=${image.id} data-id=${image.id} class=${image === keeper ? "kept" : null}>
      <${Tile} image=${image} />
      ${
        readOnly
          ? image === keeper && html`<span class="badge">Best copy</span>`
          : html`<label class="choice">
              <input type="radio" name="keeper-${group.ids[0]}" checked=${image === keeper} disabled=${image.file.missing}
                aria-label="Keep ${image.name}" onChange=${() => choose(image.id)} />
              Keep${image.id === group.keep && html`<span class="badge">Best copy</span>`}
            </label>`
      }
      <p class="path">${image.file.path ?? image.name}</p>
      <p class="quiet">${measurements(image)}${image.file.missing && html`<span class="trouble"> · missing</span>`}</p>
    </li>
  `;
  const facts = [
    identical && "identical files",
    spareBytes > 0 && `${fileSize(spareBytes)} to be won`,
    size > members.length && `the first ${number(members.length)} are shown`,
  ];
  return html`
    <section class="group">
      <div class="subheading">
        <h2>${counted(size, "image")}</h2>
        <p class="quiet">${dotted(facts)}</p>
        ${!readOnly && html`<${Button} onClick=${() => ask(keeper, spares)}>Merge<//>`}
      </div>
      <ul>${members.map(member)}</ul>
    </section>
  `;
}
