// The model as a table. What is typed is previewed as it comes, and then applied as one edit.

import { element, grid, pastedCells } from "./grid.js";
import { NO_REPLY, addButtons, announce, clearProblems, readProblem, showProblem, wentThrough } from "./messages.js";
import { once, watched } from "./sending.js";
import { recall, remember } from "./storage.js";
import { Draft } from "./table-draft.js";

const MOST_LISTED = 40;
const part = (id) => document.getElementById(id);
const { model, kind, hidden, headings } = part("stage").dataset;
const readOnly = document.body.matches(".reading");
const draft = new Draft(`table ${model} ${kind}`, part("study").dataset.erased);
const stacks = () => recall(`stacks ${model}`, { undo: [], redo: [] }); // which the graph shares
let columns, view, timer;
let faulty = new Set();
let turn = 0; // of the draft, so that only the preview of the latest one shows
let previewed = null; // the request that Apply sends

async function call(method, path, body, send = watched) {
  const isJson = body && !(body instanceof FormData);
  const options = { method, ...(isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body }) };
  const response = await send(`/api/v1${model}${path}`, options).catch(() => Promise.reject(NO_REPLY));
  if (!response.ok) throw readProblem(response.status, await response.text());
  return response.json();
}

async function load() {
  const table = await call("GET", `/table?kind=${kind}`);
  draft.load(table.rows);
  columns = table.columns;
  const shown = Object.entries(columns).filter(([name]) => name !== hidden || !table.rows.length);
  view ??= grid(part("grid"), Object.fromEntries(shown), source, { readOnly, lists: { family: "family-words" } });
  part("undo").disabled = !stacks().undo.length;
}

const source = {
  count: () => (readOnly ? draft.saved.length : draft.length + 1),
  cell: (place, column) => ({ ...draft.cell(place, column), isFaulty: faulty.has(`${place} ${column}`) }),
  type(place, column, text) {
    draft.type(place, column, text);
    retyped(600);
  },
  paste(place, column, text) {
    const rows = pastedCells(text);
    const words = new Set(JSON.parse(headings));
    const named = rows[0].filter((cell) => words.has(cell.replace(/[([].*|[^\p{L}\d]/gu, "").toLowerCase()));
    if (rows.length > 1 && named.length > 1) return upload(new File([text], "what was pasted"));
    const names = view.names.slice(view.names.indexOf(column));
    if (rows.some((cells) => cells.slice(names.length).some(Boolean))) {
      return showProblem({ detail: "That has more columns than are left here. Paste it further left, or with its headings." });
    }
    rows.forEach((cells, down) => cells.slice(0, names.length).forEach((cell, across) => draft.type(place + down, names[across], cell)));
    retyped(0);
  },
};

/** An answer about wording or conflicts was for the cells as they were. */
function retyped(delay) {
  const { points, total } = draft.state.readings;
  draft.state.readings = { points, total };
  changed(delay);
}

function changed(delay = 0) {
  turn++;
  previewed = null;
  part("apply").disabled = true;
  part("preview").hidden = readOnly || draft.isEmpty;
  if (draft.isEmpty) faulty = new Set();
  else if (!readOnly) part("save-state").textContent = "Not applied";
  draft.keep();
  view.redraw();
  clearTimeout(timer);
  if (!part("preview").hidden) timer = setTimeout(preview, delay);
  else if (part("save-state").textContent === "Not applied") part("save-state").textContent = "";
}

const paragraph = (textContent, className = "") => element("p", { textContent, className });

function buttons(actions) {
  const row = element("div", { className: "buttons choices" });
  addButtons(row, actions, "");
  return row;
}

function listed(items, show) {
  const more = items.length > MOST_LISTED ? [element("li", { className: "quiet", textContent: `and ${items.length - MOST_LISTED} more` })] : [];
  return [...items.slice(0, MOST_LISTED).map((item) => element("li", {}, ...show(item))), ...more];
}

async function preview() {
  const [own, { places, rows }] = [turn, draft.sent()];
  const request = { kind, rows, ...draft.state.readings };
  let found;
  try {
    found = await call("POST", "/table/preview", request);
  } catch (problem) {
    if (own !== turn) return;
    part("changes").replaceChildren();
    return part("findings").replaceChildren(paragraph(problem.detail, "error"), buttons([["Try again", () => changed()]]));
  }
  if (own !== turn) return;
  const { revision, faults, question, changes, notes, stale } = found;
  const link = (row, column, textContent) => element("button", { type: "button", className: "link", textContent, onclick: () => view.focus(places[row], column) });
  const fault = ({ row, column, reason }) => [
    ...(row === null ? [] : [link(row, column, [`Row ${places[row] + 1}`, rows[row].line && ` (${rows[row].line} in the file)`, column && `, ${columns[column]}`].filter(Boolean).join("")), " "]),
    element("span", { className: "error", textContent: reason }),
  ];
  const change = ({ title, is_new, cells }) => {
    const named = Object.entries(cells).filter(([name]) => !is_new || !["id", "label"].includes(name));
    const said = named.map(([name, [before, after]]) => (view.names.includes(name) ? `${columns[name]}: ${before && `${before} → `}${after || "empty"}` : columns[name]));
    return [element("b", { textContent: title, dir: "auto" }), is_new ? " (new)" : "", element("small", { textContent: said.join(" · ") })];
  };
  const answer = (fields) => () => (Object.assign(draft.state.readings, fields), changed(), part("discard").focus());
  const added = changes.filter(({ is_new }) => is_new).length;
  const counts = [added && `${added} new`, changes.length - added && `${changes.length - added} changed`].filter(Boolean).join(" and ");
  const findings = faults.length
    ? [element("ul", { className: "plain" }, ...listed(faults, fault))]
    : question
      ? [paragraph(question.detail), buttons(question.choices.map(({ label, fields }) => [label, answer(fields)]))]
      : [paragraph(counts ? `${counts}.` : "This changes nothing.")];
  const lost = stale.length ? [paragraph("These answers will be asked again:", "notice warning"), element("ul", { className: "plain" }, ...listed(stale, ({ code, title }) => [`${code}: ${title}`]))] : [];
  part("findings").replaceChildren(...findings, ...[...draft.state.notes, ...notes].map((note) => paragraph(note, "notice")), ...lost);
  part("changes").replaceChildren(...listed(changes, change));
  faulty = new Set(faults.map(({ row, column }) => `${places[row]} ${column}`));
  previewed = changes.length ? { ...request, revision } : null;
  part("apply").disabled = !previewed;
  view.redraw();
}

async function upload(file, chosen = {}) {
  const body = new FormData();
  body.append("file", file);
  for (const [name, value] of Object.entries(chosen)) body.append(name, value);
  try {
    await load();
    draft.take(await call("POST", `/table/file?kind=${kind}`, body));
    clearProblems(part("toast"));
    if (draft.isEmpty) announce("That table has no rows.");
    changed();
  } catch (problem) {
    showProblem(problem, null, problem.choices?.map(({ label, fields }) => [label, () => upload(file, { ...chosen, ...fields })]));
  }
}

/** Makes one edit, and shows the model as it then is. Cells wait meanwhile, as rows may move. */
async function edit(method, path, body, onSaved) {
  part("apply").disabled = part("undo").disabled = true;
  const hold = (event) => event.preventDefault();
  part("grid").addEventListener("beforeinput", hold);
  try {
    const edited = await call(method, path, body, once).catch((problem) => (wentThrough(problem) ? { notice: problem.detail } : Promise.reject(problem)));
    const kept = stacks();
    onSaved(edited, kept);
    remember(`stacks ${model}`, kept);
    part("imported")?.remove();
    part("save-state").textContent = edited.summary ?? "Saved";
    if (edited.notice) announce(edited.notice);
  } catch (problem) {
    showProblem(problem);
  }
  await load().catch(showProblem);
  part("grid").removeEventListener("beforeinput", hold);
  changed();
}

part("apply").onclick = () => {
  part("grid").focus();
  edit("PATCH", "/table", previewed, ({ revision }, kept) => {
    draft.clear();
    Object.assign(kept, { undo: revision ? [...kept.undo, revision] : [], redo: [] });
  });
};
part("undo").onclick = () =>
  edit("POST", `/changes/${stacks().undo.at(-1)}/undo`, {}, ({ revision }, kept) => {
    kept.undo.pop();
    if (revision) kept.redo.push(revision);
  });
part("discard").onclick = () => {
  const { state } = draft;
  draft.clear();
  changed();
  part("grid").focus();
  announce("What was not applied is discarded.", [["Bring it back", () => ((draft.state = state), changed())]]);
};
part("upload").onclick = () => part("file").click();
part("file").onchange = ({ target }) => {
  if (target.files[0]) upload(target.files[0]);
  target.value = "";
};
document.addEventListener("visibilitychange", () => document.hidden || load().then(() => changed(), showProblem));
load().then(() => changed(), showProblem);
