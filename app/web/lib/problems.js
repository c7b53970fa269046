// The service words its errors for programmers. These are the same errors, for a person on the page.

const REWORDED = [
  [/^No image has the (id|key) /, "That picture is no longer in the library."],
  [/^The request has no file|^The file is empty/, "The file is empty."],
  [/^No classifier is named /, "That classifier has been deleted."],
  [/^Fewer than two classes /, "Fewer than two of its classes still have examples. Mend it, or delete it."],
];
const ADVICE_FOR_PROGRAMS = /\b(GET|POST|PUT|PATCH|DELETE) \/|`curl /;

export function inPlainWords(detail) {
  const reworded = REWORDED.find(([pattern]) => pattern.test(detail));
  if (reworded) return reworded[1];
  const sentences = detail.split(/(?<=\.) /).filter((sentence) => !ADVICE_FOR_PROGRAMS.test(sentence));
  return sentences.join(" ").replaceAll("`", "") || "The service refused that.";
}

/** A refusal as an Error, with its `status`, its `type` such as "not-found", and the seconds of `Retry-After`. */
export async function refusal(response) {
  const { status, headers } = response;
  const { detail, type } = await response.json().catch(() => ({})); // A proxy's errors are not JSON.
  const error = new Error(detail ? inPlainWords(detail) : `The service answered ${status}. Try again in a moment.`);
  return Object.assign(error, { status, type: type?.split(":").at(-1), wait: Number(headers.get("retry-after")) });
}

/** For `catch`: what is not found becomes null. */
export function nullIfGone(error) {
  if (error.status === 404) return null;
  throw error;
}
