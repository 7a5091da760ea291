// Every request goes through here, so that a slow one shows and a repeated one counts once.

import { readProblem, wentThrough } from "./messages.js";
import { recall, remember } from "./storage.js";
import { say } from "./words.js";

// The second click of a double click may land on whatever has replaced the first one's button.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest?.(":is(a, button):not(#undo, #redo, [data-zoom], [data-move], [data-chips], [data-go], [data-observe])")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

let slow = 0;
const showWork = (more) => (document.getElementById("working").textContent = (slow += more) ? say("Working…") : "");

/** As `fetch`, with a sign of work if it takes long. It resolves once the whole reply is in. */
export async function watched(url, options) {
  let isSlow = false;
  const timer = setTimeout(() => ((isSlow = true), showWork(1)), 600);
  try {
    const response = await fetch(url, options);
    await response.clone().arrayBuffer();
    return response;
  } finally {
    clearTimeout(timer);
    if (isSlow) showWork(-1);
  }
}

/** FNV-1a, as the browser's own digests need HTTPS. */
function checksum(text) {
  let hash = 0x811c9dc5;
  for (let place = 0; place < text.length; place++) hash = Math.imul(hash ^ text.charCodeAt(place), 0x01000193);
  return hash;
}

/** An `Idempotency-Key`. `randomUUID` needs HTTPS. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const sentFromHere = new Set(); // keys

/**
 * As `watched`, for a request that changes something. Until it is known to have gone through, the
 * same request keeps its `Idempotency-Key`, by which the server knows not to do it again.
 * A later page shows what went through, so there only a draft or a file can be the same request.
 */
export async function once(url, options, hasDraft = false) {
  const parts = typeof options.body === "string" ? options.body : [...(options.body ?? [])];
  const content = checksum(JSON.stringify([url, parts], (_, part) => (part instanceof File ? [part.name, part.size, part.size && part.lastModified] : part)));
  const name = `unanswered ${options.method} ${new URL(url, location).pathname}`;
  const earlier = recall(name);
  const hasFile = Array.isArray(parts) && parts.some(([, part]) => part.size);
  const isRepeat = earlier?.content === content && (hasDraft || hasFile || sentFromHere.has(earlier.key));
  const key = isRepeat ? earlier.key : newKey();
  sentFromHere.add(key);
  remember(name, { content, key });
  const response = await watched(url, { ...options, headers: { ...options.headers, "Idempotency-Key": key } });
  if (response.ok || wentThrough(readProblem(response.status, await response.clone().text()))) remember(name, null);
  return response;
}
