// A walk through every screen, which any browser's driver can run. It reports the faults that it met.

const report = arguments[arguments.length - 1];
const faults = [];
addEventListener("error", ({ message }) => faults.push(message));
addEventListener("unhandledrejection", ({ reason }) => faults.push(String(reason)));

async function find(selector, isReady = () => true) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; ) {
    const found = [...document.querySelectorAll(selector)].find((each) => each.getClientRects().length && isReady(each));
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  throw new Error(`${selector} never came. The page says: ${document.body.innerText}`);
}

const drawn = (selector) => find(selector, (image) => image.naturalWidth > 0);
const saying = (selector, text) => find(selector, (each) => each.textContent.includes(text));
const click = async (selector) => (await find(selector)).click();

async function walk() {
  const thumbnail = await drawn(".grid .tile img");
  const file = new File([await (await fetch("/images/1/file")).blob()], "again.jpg");
  const choose = (selector) => {
    const chooser = document.querySelector(selector);
    const transfer = new DataTransfer();
    transfer.items.add(file);
    chooser.files = transfer.files;
    chooser.dispatchEvent(new Event("change"));
  };
  if (getComputedStyle(thumbnail).objectFit !== "cover") faults.push("Nested styles do not apply.");
  choose("#add input");
  await saying(".task", "1 already here");

  choose(".searchbar input[type=file]");
  await drawn(".region img");
  await click(".mark.good");
  await drawn(".pile.good li.saved img");
  await click(".matched a");
  await drawn(".compare img");
  await click(".viewer .close");
  await find("body", () => !document.querySelector(".viewer"));

  for (const [place, selector] of [
    ["tags", ".cover img"],
    ["tags?name=red", ".mark"],
    ["classes", ".tabs a"],
    ["duplicates", ".group .kept img"],
    ["status", ".sheet .button"],
  ]) {
    location.hash = `#/${place}`;
    await find(selector);
  }
}

walk().then(
  () => report(faults),
  (error) => report([...faults, error.message]),
);
