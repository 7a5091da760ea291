// An expert's screen follows the room, but never away from something that they have begun.

import { draftsHere } from "./drafts.js";
import { display, notice } from "./outbox.js";

const RETRY_MS = 2000;
const PATIENCE_MS = 25_000; // the server answers within 20 s

const { base, pulse, open } = document.getElementById("following").dataset;
const room = document.getElementById("room");
const ledBy = new URLSearchParams(location.search).get("room"); // the pulse at which the room led here
const follows = /\/(room|end|order\/.+|questions\/(seed|marginal|arc)-.+)$/.test(location.pathname);

/** A pulse is the model's revision and the room's stamp. Only the second moves anybody. */
const stampOf = (text) => text.split("-")[1];
let seen = room?.dataset.pulse ?? ledBy ?? pulse;
let standing = follows && open !== undefined && !room && !ledBy ? "away" : null;
const tell = (id) => display("whereabouts", ...(id ? [notice(id)] : []));

// Another way to answer the room's question does not leave the room.
if (ledBy) for (const way of document.querySelectorAll('a[href^="?method="]')) way.search += `&${new URLSearchParams({ room: ledBy })}`;

let hasBegun = false;
for (const type of ["input", "click"]) document.addEventListener(type, ({ target }) => (hasBegun ||= Boolean(target.closest("main form"))));

async function get(url, signal) {
  const response = await fetch(url, { signal });
  if (!response.ok) throw response;
  return response;
}

/** Brings the room's own screen up to date, and gives the pulse that it then has. */
async function redraw(signal) {
  const response = await get(`${base}/room`, signal);
  if (response.redirected) return leaveFor(response.url);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("room");
  if (fresh.innerHTML !== room.innerHTML) room.replaceChildren(...fresh.childNodes);
  return fresh.dataset.pulse;
}

const leaveFor = (url) => new Promise(() => location.assign(url));

async function step(signal) {
  const { pulse: now } = await (await get(`${base}/room/pulse?${new URLSearchParams({ seen })}`, signal)).json();
  if (now === seen) return;
  if (room) return void (seen = await redraw(signal));
  if (stampOf(now) !== stampOf(seen)) {
    if (!hasBegun && !draftsHere().length) await leaveFor(`${base}/room`);
    standing = "moved";
  }
  seen = now;
}

let waiting;
async function follow() {
  for (;;) {
    // A browser has few connections for one server, so a hidden tab holds none.
    while (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    const current = (waiting = new AbortController());
    const timer = setTimeout(() => current.abort(), PATIENCE_MS);
    try {
      await step(current.signal);
    } catch (error) {
      if (error.status === 401 || error.status === 409) return room && location.reload(); // which says why
      if (current.signal.aborted) continue;
      if (room) tell("offline");
      await new Promise((wake) => setTimeout(wake, RETRY_MS));
      if (room) seen = ""; // so that the next reply comes at once, and ends the notice
      continue;
    } finally {
      clearTimeout(timer);
    }
    tell(standing);
  }
}

for (const type of ["online", "visibilitychange"]) addEventListener(type, () => waiting?.abort());
tell(standing);
if (follows) follow();
