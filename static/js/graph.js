// The canvas that Draw and Explore share: placing cards, panning, zooming and finding a node.

import { onRedraw } from "./address.js";
import { CARD, cards, corner, drawArcs } from "./arcs.js";

const canvas = () => document.querySelector(".canvas");
let fitted = null;

const zoom = d3
  .zoom()
  .scaleExtent([0.03, 2.5])
  .clickDistance(4)
  .filter((event) => canvas() && !event.button && (event.type === "wheel" || !event.target.closest(".explore .chart")))
  .on("zoom", ({ transform: { x, y, k } }) => {
    document.getElementById("world").style.transform = `translate(${x}px, ${y}px) scale(${k})`;
  });

/** Where a pointer event is among the cards. Without one, the middle of the view. */
export function pointAt(event) {
  const { left, top, width, height } = canvas().getBoundingClientRect();
  const { clientX, clientY } = event?.changedTouches?.[0] ?? event ?? { clientX: left + width / 2, clientY: top + height / 2 };
  return d3.zoomTransform(canvas()).invert([clientX - left, clientY - top]);
}

export function place(card) {
  const [x, y] = corner(card);
  card.style.setProperty("--x", `${x}px`);
  card.style.setProperty("--y", `${y}px`);
}

export function fit() {
  if (!cards().length) return;
  const [xs, ys] = [0, 1].map((axis) => cards().map((card) => corner(card)[axis]));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const [width, height] = [Math.max(...xs) + CARD.width - left, Math.max(...ys) + CARD.height - top];
  const scale = Math.min(1.1, (canvas().clientWidth - 40) / width, (canvas().clientHeight - 100) / height);
  d3.select(canvas()).call(zoom.scaleTo, scale).call(zoom.translateTo, left + width / 2, top + height / 2 + 15);
}

/** Brings a card into view, at a size that can be read. */
export function reveal(card) {
  if (!canvas()) return card.scrollIntoView({ block: "nearest" });
  const [view, box] = [canvas(), card].map((element) => element.getBoundingClientRect());
  const scale = d3.zoomTransform(canvas()).k;
  if (scale > 0.5 && box.left > view.left && box.right < view.right && box.top > view.top && box.bottom < view.bottom) return;
  const [x, y] = corner(card);
  d3.select(canvas()).call(zoom.scaleTo, Math.max(scale, 0.9)).call(zoom.translateTo, x + CARD.width / 2, y + CARD.height / 2);
}

export function findCard(text) {
  const wanted = text.trim().toLowerCase();
  const title = (card) => card.querySelector(".card-title").textContent.toLowerCase();
  return (
    cards().find((card) => card.dataset.node === text.trim()) ??
    cards().find((card) => title(card) === wanted) ??
    cards().find((card) => wanted && title(card).includes(wanted))
  );
}

/** `select` is called with the card that the user picks. */
export function startGraph(select) {
  onRedraw(() => {
    if (!canvas()) return;
    cards().forEach(place);
    drawArcs();
    if (fitted === canvas()) return;
    fitted = canvas();
    d3.select(fitted).call(zoom).on("dblclick.zoom", null);
    fit();
  });
  document.addEventListener("click", ({ target }) => {
    const factor = target.dataset.zoom;
    if (factor) factor === "fit" ? fit() : d3.select(canvas()).call(zoom.scaleBy, Number(factor));
    const card = target.closest(".card") ?? (target.closest(".arc") && d3.select(target.closest(".arc")).datum().child);
    if (card && !target.closest(".explore .chart")) select(card);
  });
  document.addEventListener("change", ({ target }) => {
    const card = target.id === "find" && findCard(target.value);
    if (card) (reveal(card), select(card));
  });
  document.addEventListener("focusin", ({ target }) => target.matches(".card-title:focus-visible") && reveal(target.closest(".card")));
}
