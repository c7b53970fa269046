// SHA-256. Browsers offer their own only over HTTPS and on localhost, and a service at home often has neither.

const PRIMES = Array.from({ length: 310 }, (_, index) => index + 2).filter((number, _, all) =>
  all.every((divisor) => divisor >= number || number % divisor),
);
const fractionBits = (value) => (value % 1) * 2 ** 32;
const START = Int32Array.from(PRIMES.slice(0, 8), (prime) => fractionBits(Math.sqrt(prime)));
const ROUND_CONSTANTS = Int32Array.from(PRIMES, (prime) => fractionBits(Math.cbrt(prime)));
const BLOCK_BYTES = 64;
const BYTES_BETWEEN_PAUSES = 2 ** 20;

/** The digest of an ArrayBuffer, in hex. */
export async function sha256(buffer) {
  const digest = await (crypto.subtle ? crypto.subtle.digest("SHA-256", buffer) : computed(buffer));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** As FIPS 180-4 defines it. It pauses now and then, so that the page stays alive. */
async function computed(buffer) {
  const padded = new Uint8Array(Math.ceil((buffer.byteLength + 9) / BLOCK_BYTES) * BLOCK_BYTES);
  padded.set(new Uint8Array(buffer));
  padded[buffer.byteLength] = 0x80;
  const message = new DataView(padded.buffer);
  message.setBigUint64(padded.length - 8, BigInt(buffer.byteLength * 8));

  const state = START.slice();
  const words = new Int32Array(64);
  for (let start = 0; start < padded.length; start += BLOCK_BYTES) {
    schedule(words, message, start);
    compress(state, words);
    if (start && start % BYTES_BETWEEN_PAUSES === 0) await new Blob(["pause"]).text(); // Hidden tabs slow timers down.
  }
  const digest = new DataView(new ArrayBuffer(32));
  for (const [index, word] of state.entries()) digest.setInt32(4 * index, word);
  return digest.buffer;
}

const rotated = (word, bits) => (word >>> bits) | (word << (32 - bits));

function schedule(words, message, start) {
  for (let index = 0; index < 16; index++) words[index] = message.getInt32(start + 4 * index);
  for (let index = 16; index < 64; index++) {
    const early = words[index - 15];
    const late = words[index - 2];
    const sigma0 = rotated(early, 7) ^ rotated(early, 18) ^ (early >>> 3);
    const sigma1 = rotated(late, 17) ^ rotated(late, 19) ^ (late >>> 10);
    words[index] = words[index - 16] + sigma0 + words[index - 7] + sigma1;
  }
}

function compress(state, words) {
  let [a, b, c, d, e, f, g, h] = state;
  for (let index = 0; index < 64; index++) {
    const choice = (e & f) ^ (~e & g);
    const majority = (a & b) ^ (a & c) ^ (b & c);
    const first =
      h + (rotated(e, 6) ^ rotated(e, 11) ^ rotated(e, 25)) + choice + ROUND_CONSTANTS[index] + words[index];
    const second = (rotated(a, 2) ^ rotated(a, 13) ^ rotated(a, 22)) + majority;
    [h, g, f, e, d, c, b, a] = [g, f, e, (d + first) | 0, c, b, a, (first + second) | 0];
  }
  for (const [index, word] of [a, b, c, d, e, f, g, h].entries()) state[index] += word;
}
