// Draw: what the pointer, the keyboard and the sidebar do to the model.

import { go, onRedraw } from "./address.js";
import { copy, paste } from "./clipboard.js";
import { discard, draftsHere, settle, valueOf } from "./drafts.js";
import { call, edit, post, takeBack } from "./edits.js";
import { fit, nodeAt, pointAt, reveal, startGraph } from "./graph.js";
import { announce, showProblem } from "./messages.js";
import { GRID, moveTo, saveMove, snap, withSelection } from "./moving.js";
import { CARD, allNodes, cards, centre, findNode, nodeOf, nodesWithin } from "./outline.js";
import { addressOfNode, extend, isSeveral, keysOf, select, selectedKeys, startSelection, toggle } from "./selection.js";
import { deleteNodes, offerCommonParent } from "./selection_sidebar.js";

const selected = () => nodeOf(document.querySelector(".card.selected"));
const cornerAround = ([x, y]) => [snap(x - CARD.width / 2), snap(y - CARD.height / 2)];

async function addNode(middle) {
  const [x, y] = cornerAround(middle);
  const then = ({ nodes }) => addressOfNode(nodes[0].key);
  if (await edit(() => call("POST", "/nodes", { position: { x, y } }, { revised: false }), { then })) {
    reveal(selected());
    document.querySelector(".sidebar [name=label]").focus();
  }
}

/** The free place nearest to the middle of the view, in line with the selected node. */
function freeSpot() {
  const [middle, room] = [pointAt(), [CARD.width + 80, CARD.height + 44]];
  const origin = selected() ? centre(selected()) : middle;
  const start = origin.map((value, axis) => value + room[axis] * Math.round((middle[axis] - value) / room[axis]));
  const isFree = ([x, y]) => !nodesWithin([x - room[0] / 2, y - room[1] / 2], [x + room[0] / 2, y + room[1] / 2]).length;
  const distance = ([x, y]) => Math.hypot((x - middle[0]) / room[0], (y - middle[1]) / room[1]);
  for (let reach = 2; ; reach *= 2) {
    const steps = Array.from({ length: 2 * reach + 1 }, (_, place) => reach - place);
    const spots = steps.flatMap((down) => steps.map((across) => [start[0] + across * room[0], start[1] + down * room[1]]));
    const spot = spots.sort((a, b) => distance(a) - distance(b)).find(isFree);
    if (spot) return spot;
  }
}

const arcEntry = (parent, child) => document.getElementById(`arc-${child.key}-${parent.key}`);

async function addArc(parent, child, field) {
  const onProblem = ({ cycle = [] }) => cards().forEach((card) => card.classList.toggle("in-cycle", cycle.includes(card.dataset.node)));
  const then = () => (child.key === selected()?.key ? {} : addressOfNode(child.key));
  const typed = field?.value;
  const onSaved = () => field && settle(field, typed);
  const edited = await edit(({ chosen }) => call("POST", `/nodes/${child.key}/parents`, { parent: parent.key }, { chosen }), { field, onSaved, then, onProblem });
  if (edited) (field ?? arcEntry(parent, child))?.scrollIntoView({ block: "nearest" });
}

async function deleteNode({ key, title }) {
  const edited = await edit(({ chosen }) => call("DELETE", `/nodes/${key}`, {}, { chosen }));
  if (edited) announce(`“${title}” is deleted. Undo brings it back.`);
}

/** An arc to a folded group, or to one of several selected nodes, is for all of them. */
function dropArc(parent, target) {
  const keys = withSelection(target).flatMap(keysOf);
  if (keys.length > 1) offerCommonParent(parent, keys);
  else addArc(parent, target.hidden?.[0] ?? target);
}

/** The card that has the focus, with the selection if it is part of that, or else the selection. */
function deleteWith(card) {
  const keys = card ? withSelection(nodeOf(card)).flatMap(keysOf) : selectedKeys();
  const only = keys.length === 1 && allNodes().find(({ key }) => key === keys[0]);
  if (only) deleteNode(only);
  else if (keys.length) deleteNodes(keys);
}

// Dragging a card moves it, and dragging its handle draws an arc.
const drag = d3.drag().clickDistance(4).on("start", function (start) {
  const [origin, grip] = [nodeOf(this).corner, pointAt(start.sourceEvent)];
  const line = d3.select("#new-arc");
  if (start.sourceEvent.target.matches(".handle")) {
    start.on("drag", ({ sourceEvent }) => {
      const target = nodeAt(sourceEvent);
      line.attr("d", `M${origin[0] + CARD.width},${origin[1] + CARD.height / 2}L${pointAt(sourceEvent)}`);
      for (const card of cards()) card.classList.toggle("target", nodeOf(card) === target && card !== this);
    });
    start.on("end", ({ sourceEvent }) => {
      const target = nodeAt(sourceEvent);
      line.attr("d", null);
      if (target && target !== nodeOf(this)) dropArc(nodeOf(this), target);
    });
  } else {
    start.on("drag", ({ sourceEvent }) => {
      const offset = pointAt(sourceEvent).map((value, axis) => value - grip[axis]);
      if (Math.hypot(...offset) > GRID / 2) moveTo(nodeOf(this), [origin[0] + offset[0], origin[1] + offset[1]]);
    });
    start.on("end", () => `${nodeOf(this).corner}` !== `${origin}` && saveMove(withSelection(nodeOf(this))));
  }
});

startGraph(({ key }) => select(key));
startSelection();
const canEdit = !document.body.matches(".reading");
onRedraw(() => canEdit && d3.selectAll(".card").call(drag));

// A link to an arc's copula lands on it, and so does unfolding one.
let unfolded = null;
onRedraw(() => {
  const panel = document.querySelector(".extremes[open]");
  if (panel && panel.id !== unfolded) panel.scrollIntoView({ block: "nearest" });
  unfolded = panel?.id;
});

// The canvas swallows the press that would otherwise end, and so save, the typing in a field.
document.addEventListener("pointerdown", ({ target }) => target.closest(".canvas") && document.activeElement.blur());
// A button that inserts text must not end the typing, which would save half a formula.
document.addEventListener("mousedown", (event) => event.target.closest("[data-insert]") && event.preventDefault());
document.addEventListener("dblclick", (event) => canEdit && event.target.matches(".canvas") && addNode(pointAt(event)));

document.addEventListener("click", async ({ target, detail }) => {
  if (target.matches(".canvas")) select("");
  if (target.closest(".arc")) {
    const { parent, child } = d3.select(target.closest(".arc")).datum();
    await go();
    arcEntry(parent, child)?.scrollIntoView({ block: "nearest" });
  }
  if (target.id === "add-node") addNode(freeSpot());
  if (target.id === "copy") copy();
  if (target.id === "paste") paste(cornerAround(freeSpot()));
  if (target.id === "undo" || target.id === "redo") takeBack(target.id);
  if (target.id === "arrange" && (await edit(() => call("PUT", "/layout", {}, { revised: false })))) fit();
  const snippet = target.closest("[data-insert]");
  if (snippet) {
    document.getElementById(snippet.dataset.insert).focus();
    document.execCommand("insertText", false, snippet.value); // only this counts as typing, for `change` and for undo
  }
  const button = target.closest("[data-edit]:enabled");
  // An option that is taken, or that the first click of a double click has just taken, is no edit.
  if (button && !(button.matches("[aria-pressed]") && (detail > 1 || button.matches("main:not([data-saving]) [aria-pressed=true]")))) {
    const [method, path] = button.dataset.edit.split(" ");
    const body = JSON.parse(button.dataset.body ?? "{}");
    edit(({ chosen }) => call(method, path, body, { chosen }));
  }
});

document.addEventListener("change", ({ target: field }) => {
  const { form } = field;
  const { saveField, saveForm } = form?.dataset ?? {};
  if (!(saveField || saveForm) || field.matches("[data-go]")) return;
  if (saveForm && !form.checkValidity()) return; // it is still being filled in
  const sent = saveForm ? [...form.elements].filter(({ name }) => name) : [field];
  const fields = new URLSearchParams(sent.map((each) => [each.name, valueOf(each)]));
  const sidebar = form.closest(".sidebar").id;
  const onSaved = () => {
    for (const each of sent) settle(each, fields.get(each.name));
    // A marginal of one family replaces what was begun in another.
    if (saveForm) discard(draftsHere().filter(({ savedTo, isShown }) => savedTo === saveForm.split("?")[0] && !isShown));
  };
  edit((settled) => post(saveForm ?? saveField, fields, sidebar, settled), { field, onSaved });
});

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.id !== "add-parent") return;
  const field = form.elements.parent;
  const parent = findNode(field.value);
  if (!parent) return showProblem({ detail: "There is no such node.", field: "parent" }, form);
  addArc(parent, selected(), field);
});

// A click on plain text moves the focus to the body, which therefore does not tell where the user is.
let isOnCanvas = false;
for (const name of ["pointerdown", "focusin"]) addEventListener(name, ({ target }) => (isOnCanvas = Boolean(target.closest?.(".canvas"))), true);

// Readers can select and copy too.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.matches("input, textarea, select")) return;
  const letter = (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.repeat && key.toLowerCase();
  if (key === "Enter" && event.shiftKey && target.closest(".card")) toggle(nodeOf(target.closest(".card")));
  else if (letter === "a" && isOnCanvas) extend(allNodes());
  else if (letter === "c" && selectedKeys().length && (isOnCanvas || getSelection().isCollapsed)) copy();
  else if (letter === "v" && canEdit) paste(cornerAround(freeSpot()));
  else return;
  event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!canEdit || target.matches("input, textarea, select")) return;
  const card = target.closest(".card");
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
  if ((event.ctrlKey || event.metaKey) && ["z", "y"].includes(key.toLowerCase())) {
    takeBack(event.shiftKey || key.toLowerCase() === "y" ? "redo" : "undo");
  } else if (key === "Escape") {
    select("");
  } else if ((key === "Delete" || key === "Backspace") && (card || selected() || isSeveral()) && isOnCanvas && !event.repeat) {
    deleteWith(card);
  } else if (step && card) {
    moveTo(nodeOf(card), nodeOf(card).corner.map((value, axis) => value + 2 * GRID * step[axis]));
  } else {
    return;
  }
  event.preventDefault();
});
document.addEventListener("keyup", ({ key, target }) => canEdit && key.startsWith("Arrow") && target.closest(".card") && saveMove(withSelection(nodeOf(target.closest(".card")))));
