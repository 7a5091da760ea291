// The canvas that Draw and Explore share: placing cards, panning, zooming and finding a node.

import { go, headers, onRedraw } from "./address.js";
import { drawArcs, drawOutline } from "./arcs.js";
import { setFolded } from "./folds.js";
import { CARD, allNodes, cardOf, cards, centre, everyNode, findNode, nodeOf, nodes, nodesWithin } from "./outline.js";

const LEGIBLE = 0.5;
const TITLES_ONLY = 0.4;
const CLICKABLE = 0.18; // at which rows of cards are 24 pixels apart
const canvas = () => document.querySelector(".canvas");
const world = () => document.getElementById("world");
let fitted = null;
let hiddenCount = 0;
let isMoving = false;
let askedFor = null; // while cards are missing, so that a redraw never asks for the same ones again

const zoom = d3
  .zoom()
  .scaleExtent([0.03, 2.5])
  .clickDistance(4)
  .filter((event) => canvas() && !event.button && (event.type === "wheel" || !event.target.closest(".explore .chart")))
  .on("start", () => (isMoving = true))
  .on("zoom", ({ transform: { x, y, k }, sourceEvent }) => {
    // During a gesture the browser moves a picture of the graph, and afterwards draws it sharply.
    if (sourceEvent) world().style.willChange = "transform";
    world().style.transform = `translate(${x}px, ${y}px) scale(${k})`;
  })
  .on("end", ({ transform }) => {
    world().style.willChange = "";
    [isMoving, askedFor] = [false, null];
    d3.select("#arcs").classed("small", transform.k < TITLES_ONLY);
    askForCards();
  });

/** The nodes in view, or within `margin` pixels of it. */
function nodesInView(margin) {
  const view = d3.zoomTransform(canvas());
  return nodesWithin(view.invert([-margin, -margin]), view.invert([canvas().clientWidth + margin, canvas().clientHeight + margin]));
}

/** Of a large model, the server sends cards only for these. From afar there are too many. */
function askForCards() {
  if (!canvas() || isMoving) return;
  const most = Number(document.getElementById("outline").dataset.mostCards);
  const wanted = [200, 0].map(nodesInView).find((some) => some.length <= most);
  d3.select("#arcs").classed("far", !wanted);
  const keys = (wanted ?? []).map(({ key }) => key).join();
  headers["Beliefvine-In-View"] = keys;
  const isLacking = wanted && !nodesInView(0).every(cardOf);
  if (isLacking && keys !== askedFor) go();
  askedFor = isLacking ? keys : null;
}

/** Where a pointer event is among the cards. Without one, the middle of the view. */
export function pointAt(event) {
  const { left, top, width, height } = canvas().getBoundingClientRect();
  const { clientX, clientY } = event?.changedTouches?.[0] ?? event ?? { clientX: left + width / 2, clientY: top + height / 2 };
  return d3.zoomTransform(canvas()).invert([clientX - left, clientY - top]);
}

export const nodeAt = (event) => nodesWithin(pointAt(event), pointAt(event)).at(-1);

export function place(card) {
  const [x, y] = nodeOf(card).corner;
  card.style.translate = `${x}px ${y}px`;
}

export function fit(least = zoom.scaleExtent()[0]) {
  if (!nodes.size) return;
  const [xs, ys] = [0, 1].map((axis) => allNodes().map(({ corner }) => corner[axis]));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const [width, height] = [Math.max(...xs) + CARD.width - left, Math.max(...ys) + CARD.height - top];
  const scale = Math.min(1.1, (canvas().clientWidth - 40) / width, (canvas().clientHeight - 100) / height);
  show([left + width / 2, top + height / 2 + 15], Math.max(scale, least));
}

function show([x, y], scale) {
  const view = d3.zoomIdentity.translate(canvas().clientWidth / 2, canvas().clientHeight / 2).scale(scale).translate(-x, -y);
  d3.select(canvas()).call(zoom.transform, view);
}

/** Brings a node into view, at a size that can be read. */
export function reveal(node) {
  if (!canvas()) return cardOf(node)?.scrollIntoView({ block: "nearest" });
  const view = d3.zoomTransform(canvas());
  const [left, top] = view.apply(node.corner);
  const fits = left > 0 && top > 0 && left + view.k * CARD.width < canvas().clientWidth && top + view.k * CARD.height < canvas().clientHeight;
  if (!fits || view.k <= LEGIBLE) show(centre(node), Math.max(view.k, 0.9));
}

/** Its card goes, so the focus moves on to the button that folds it again. */
async function unfold({ key }) {
  await setFolded(key, false);
  document.getElementById(`fold-${key}`)?.focus();
}

/** `select` is called with the node that the user picks. */
export function startGraph(select) {
  onRedraw(() => {
    if (!canvas()) return;
    cards().forEach(place);
    drawOutline();
    drawArcs();
    const before = hiddenCount;
    hiddenCount = everyNode().length - nodes.size;
    const hasClosedUp = hiddenCount !== before && canvas().closest(".explore"); // or opened out, around a folded group
    if (fitted === canvas() && !hasClosedUp) return askForCards(); // an edit may have brought a node into view
    fitted = canvas();
    d3.select(fitted).call(zoom).on("dblclick.zoom", null);
    fit(allNodes().every(cardOf) ? CLICKABLE : undefined);
  });
  const open = (node) => (node.members ? unfold(node) : select(node));
  const visit = async (node) => {
    if (!node) return;
    open(node);
    if (!nodes.has(node.key)) await go(); // once selected, it comes out of its folded group
    reveal(nodes.get(node.key) ?? node);
  };
  document.addEventListener("click", (event) => {
    const { target } = event;
    const factor = target.dataset.zoom;
    if (factor) factor === "fit" ? fit() : d3.select(canvas()).call(zoom.scaleBy, Number(factor));
    if (target.id === "far-nodes") visit(nodeAt(event));
    const node = nodeOf(target.closest(".card")) ?? (target.closest(".arc") && d3.select(target.closest(".arc")).datum().child);
    // With a modifier key, a click adds to a selection.
    const isSelecting = node?.members && (event.shiftKey || event.ctrlKey || event.metaKey);
    if (node && !isSelecting && !target.closest(".explore .chart")) open(node);
  });
  document.addEventListener("change", ({ target }) => target.id === "find" && visit(findNode(target.value)));
  document.addEventListener("focusin", ({ target }) => target.matches(".card-title:focus-visible") && reveal(nodeOf(target.closest(".card"))));
  addEventListener("resize", askForCards);
}
