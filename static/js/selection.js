// Which nodes are selected in Draw. The address names a single one. Several would not fit there, so the tab keeps them.

import { go, onRedraw, parameters } from "./address.js";
import { nodeAt, pointAt } from "./graph.js";
import { CARD, allNodes, cards, everyNode, nodeOf, nodesWithin } from "./outline.js";
import { recall, remember } from "./storage.js";

const SEVERAL = "several";
const STORED = `selection ${location.pathname}`;
const listeners = [];

/** The keys that a card stands for. A folded group has several. */
export const keysOf = (node) => node.members ?? [node.key];
/** The change of address that shows a node's sidebar as it first opens. */
export const addressOfNode = (key) => ({ node: key, family: "", kind: "", arc: "" });
export const isSeveral = () => parameters().get("node") === SEVERAL;
export const onSelection = (listener) => listeners.push(listener);

/** The model's nodes that are selected, whether they are folded away or not. */
export function selectedNodes() {
  const keys = new Set(isSeveral() ? recall(STORED, []) : [parameters().get("node")]);
  return everyNode().filter(({ key }) => keys.has(key));
}
export const selectedKeys = () => selectedNodes().map(({ key }) => key);

/** The selection as the canvas shows it, with a folded group as one node. */
export function selectedOnCanvas() {
  const keys = new Set(selectedKeys());
  return allNodes().filter((node) => keysOf(node).every((key) => keys.has(key)));
}

/** The change of address that selects these nodes as several, even if there is only one. */
export function addressOf(keys) {
  remember(STORED, [...new Set(keys)]);
  return addressOfNode(SEVERAL);
}

export function select(key) {
  if (parameters().get("node") !== (key || null)) go(addressOfNode(key));
}

export async function selectSeveral(keys) {
  const address = addressOf(keys);
  if (isSeveral()) show();
  else await go(address);
}

const selectAny = (keys) => (new Set(keys).size > 1 ? selectSeveral(keys) : select(keys[0] ?? ""));
export const extend = (nodes) => selectAny([...selectedKeys(), ...nodes.flatMap(keysOf)]);

export function toggle(node) {
  if (!selectedOnCanvas().includes(node)) return extend([node]);
  const dropped = new Set(keysOf(node));
  selectAny(selectedKeys().filter((key) => !dropped.has(key)));
}

const box = ([x, y], [right, bottom]) => `M${x},${y}H${right}V${bottom}H${x}z`;
const layer = (id) => d3.select("#arcs").selectAll(`#${id}`).data([id]).join("path").attr("id", id);

/** A halo behind each selected node, for the view from afar, which has no cards. */
export function drawHalos() {
  const nodes = isSeveral() ? selectedOnCanvas() : [];
  layer("halos").lower().attr("d", nodes.map(({ corner: [x, y] }) => box([x, y], [x + CARD.width, y + CARD.height])).join(""));
}

function show() {
  drawHalos();
  if (!isSeveral()) return;
  const chosen = new Set(selectedOnCanvas());
  for (const card of cards()) {
    card.classList.toggle("picked", chosen.has(nodeOf(card)));
    card.querySelector(".card-title").ariaPressed = chosen.has(nodeOf(card));
  }
  for (const listener of listeners) listener();
}
export const startSelection = () => onRedraw(show);

// With Shift, a drag draws a box and a click toggles a node. The canvas must then neither pan nor see the click.
function startBox(press) {
  if (!press.shiftKey || press.button || !press.target.closest(".canvas")) return;
  press.stopPropagation();
  press.preventDefault();
  const start = pointAt(press);
  const corners = (event) => [Math.min, Math.max].map((end) => pointAt(event).map((value, axis) => end(value, start[axis])));
  const draw = (event) => layer("selection-box").attr("d", box(...corners(event)));
  const swallow = (click) => click.stopPropagation();
  function finish(release) {
    removeEventListener("mousemove", draw);
    layer("selection-box").attr("d", null);
    addEventListener("click", swallow, true);
    setTimeout(() => removeEventListener("click", swallow, true));
    const isDragged = Math.hypot(release.clientX - press.clientX, release.clientY - press.clientY) > 4;
    if (isDragged) extend(nodesWithin(...corners(release)));
    else if (nodeAt(press)) toggle(nodeAt(press));
  }
  addEventListener("mousemove", draw);
  addEventListener("mouseup", finish, { once: true });
}
addEventListener("mousedown", startBox, true);
