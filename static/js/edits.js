// Sends Draw's edits one after the other, each based on the revision that the page shows.

import { go, onRedraw, unsavedFields } from "./address.js";
import { offered, withChosen } from "./choices.js";
import { OFFLINE, clearProblems, readProblem, showProblem } from "./messages.js";
import { allNodes } from "./outline.js";

const stage = () => document.getElementById("stage").dataset;
const stacks = { undo: [], redo: [] };
let queue = Promise.resolve();
let waiting = 0;

// What was refused stays in its field through redraws, and so must the reason. By field.
const refusals = new Map();
onRedraw(() => refusals.forEach((show, field) => (field.isConnected ? show() : refusals.delete(field))));

async function send(url, options) {
  const response = await fetch(url, options).catch(() => Promise.reject(OFFLINE));
  if (!response.ok) throw readProblem(response.status, await response.text());
  const edited = await response.json();
  for (const [panel, base] of bases) if (edited.revision === base + 1) bases.set(panel, edited.revision);
  return edited;
}

/** A call to the model's API. `revised` ones can conflict with others' edits. */
export function call(method, path, body = {}, { revised = true, chosen } = {}) {
  const revision = Number(stage().revision);
  const url = `/api/v1${stage().model}${path}`;
  if (method === "DELETE") return send(`${url}?${withChosen(new URLSearchParams({ revision }), chosen)}`, { method });
  const headers = { "Content-Type": "application/json" };
  return send(url, { method, headers, body: JSON.stringify({ ...body, ...chosen, ...(revised && { revision }) }) });
}

// Typing hides what others have saved in a field. So while there is any, a panel's forms stay
// based on the revision at which it began, and on this page's own saves since.
const bases = new Map();
const typing = () => unsavedFields().filter((field) => field.form?.matches("[data-save-field], [data-save-form]"));
onRedraw(() => {
  const panel = document.querySelector(".panel").id;
  // A redraw that was already under way can be older than the last save.
  if (!typing().length) bases.set(panel, Math.max(stage().revision, bases.get(panel) ?? 0));
});

/** Whether anything typed is neither saved nor on its way. */
export const hasUnsavedTyping = () => !waiting && typing().length > 0;

export async function post(path, fields, panel, { overruled, chosen }) {
  const url = new URL(path, location);
  url.searchParams.set("revision", overruled ?? bases.get(panel));
  const edited = await send(url, { method: "POST", body: withChosen(fields, chosen) });
  bases.set(panel, edited.revision);
  return edited;
}

/** Nodes from a file may be placed automatically. They must not jump when the graph changes. */
async function pinPositions() {
  const loose = allNodes().filter(({ isPlaced }) => !isPlaced);
  if (loose.length) await savePositions(loose.map(({ key, outlined }) => ({ key, corner: outlined })));
}

export function savePositions(nodes) {
  const positions = Object.fromEntries(nodes.map(({ key, corner: [x, y] }) => [key, { x, y }]));
  return call("PUT", "/layout", { positions }, { revised: false });
}

/**
 * Runs `request`, redraws, and resolves to the edit, or to nothing if it failed.
 * `request` gets what the user has `chosen` or `overruled` since an earlier try was refused.
 * `then` may return changes to the address. A problem is shown in the form of `field`.
 */
export function edit(request, options = {}) {
  const { field, then, overruled, chosen, stack = "undo", keepRedo = false } = options;
  waiting++;
  showState("Saving…");
  return (queue = queue.then(async () => {
    let edited;
    try {
      await pinPositions();
      edited = await request({ overruled, chosen });
      if (edited) stacks[stack].push(edited.revision);
      if (!keepRedo) stacks.redo = [];
      for (const each of field?.form.dataset.saveForm ? field.form.elements : [field]) refusals.delete(each);
      clearProblems(document.getElementById("toast"));
      await go(then?.(edited) ?? {});
    } catch (problem) {
      if (problem instanceof Error) reportError(problem);
      else await refuse(problem, (settled) => edit(request, { ...options, ...settled }), options);
    }
    showState(--waiting ? "Saving…" : edited && !typing().length ? "Saved" : "Not saved");
    return edited;
  }));
}

async function refuse(problem, again, { field, chosen, onProblem }) {
  const isConflict = problem.revision !== undefined;
  if (problem.status && problem.status !== 401) await go();
  const canRetry = !problem.status || problem.status >= 500 || problem.status === 401;
  const choices = offered(problem, field?.form, chosen, (chosen) => again({ chosen }));
  const actions = choices ?? (isConflict ? [["Save mine anyway", () => again({ overruled: problem.revision })]] : canRetry ? [["Try again", again]] : []);
  const show = () => showProblem(problem, field?.isConnected ? field.form : null, actions);
  if (field) refusals.set(field, show);
  show()?.scrollIntoView({ block: "nearest" });
  onProblem?.(problem);
}

/** Undoing is an edit too, and undoing that one is a redo. */
export function takeBack(from) {
  const request = async ({ chosen }) => {
    const revision = stacks[from].at(-1);
    if (!revision) return;
    const edited = await call("POST", `/changes/${revision}/undo`, {}, { chosen }).catch((problem) => {
      if (problem.status === 409) stacks[from].pop();
      throw problem;
    });
    stacks[from].pop();
    return edited;
  };
  if (stacks[from].length || waiting) edit(request, { stack: from === "undo" ? "redo" : "undo", keepRedo: true });
}

function showState(text) {
  document.querySelector("main").toggleAttribute("data-saving", waiting > 0);
  d3.select("#save-state").text(text).classed("unsaved", text === "Not saved");
  for (const name in stacks) document.getElementById(name).disabled = !stacks[name].length;
}

addEventListener("beforeunload", (event) => (waiting || typing().length) && event.preventDefault());
document.addEventListener("input", ({ target }) => refusals.delete(target));
document.addEventListener("input", () => hasUnsavedTyping() && showState("Not saved"));
