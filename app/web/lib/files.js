// Files from a chooser or a drop, as `{name, open}`. A name is the path below the folder, as `lookalike add` gives.

const belowFolder = (path) => path.slice(path.indexOf("/") + 1);

function named(file) {
  return { name: belowFolder(file.webkitRelativePath) || file.name, open: async () => file };
}

export const chosenFiles = (files) => [...files].map(named);

export async function droppedFiles(transfer) {
  // The items are gone once the event has been handled, so each is taken before anything is awaited.
  const found = [...transfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesUnder(entry) : named(item.getAsFile());
    });
  return (await Promise.all(found)).flat();
}

async function filesUnder(entry) {
  if (entry.isFile) {
    const open = () => new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ name: belowFolder(entry.fullPath.slice(1)), open }];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return found.flat(2);
    found.push(await Promise.all(entries.map(filesUnder)));
  }
}
