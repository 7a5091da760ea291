// Draws the arcs between cards. Width shows strength, and an open orange head a negative sign.

import { CARD, allNodes, cards, centre, nodes, nodesWithin } from "./outline.js";

const CROWD = 30;
const HEAD = 9;
const LABEL = [0.216, 0.432, 0.288, 0.064]; // weighs a curve's points for 40% of the way, as arcs tend to cross halfway
const PLAIN = ["", "same", "formula", "merged"];

/** Whether an arc runs along the x axis, 0, or along the y axis, 1. */
const axisOf = (parent, child) => (Math.abs(child.corner[0] - parent.corner[0]) > CARD.width + 2 * HEAD ? 0 : 1);
const sideOf = ({ parent, child }, along = axisOf(parent, child)) => `${along}${child.corner[along] > parent.corner[along]}`;

/** The four points of a curve between the facing sides of two cards. */
function curve(parent, child, lane) {
  const [from, to] = [parent.corner, child.corner];
  const size = [CARD.width, CARD.height];
  const along = axisOf(parent, child);
  const across = 1 - along;
  const sign = Math.sign(to[along] - from[along]) || 1;
  const [start, end] = [parent, child].map(centre);
  start[along] += (sign * size[along]) / 2;
  end[along] -= sign * (size[along] / 2 + HEAD);
  end[across] += lane * size[across] * 0.7;
  const [first, second] = [[...start], [...end]];
  const length = Math.abs(end[along] - start[along]);
  first[along] += sign * Math.min(length / 2, 130);
  second[along] -= sign * Math.min(length / 2, 130);
  // An arc that would run straight through the cards between its ends bows around them.
  const between = () => nodesWithin(...[Math.min, Math.max].map((end) => [0, 1].map((axis) => end(centre(parent)[axis], centre(child)[axis]))));
  if (length > size[along] * 1.3 && Math.abs(to[across] - from[across]) < size[across] / 2 && between().length > 2) {
    first[across] -= size[across] * 0.85;
    second[across] -= size[across] * 0.85;
  }
  return [start, first, second, end];
}

function arcsOf(child) {
  const arcs = child.arcs.map(([key, correlation, status]) => ({ parent: nodes.get(key), child, correlation, status }));
  // Arcs arrive side by side, in the order of their parents, so that they do not cross there.
  arcs.sort((a, b) => a.parent.corner[1] - b.parent.corner[1]);
  const sides = [...new Set(arcs.map((arc) => sideOf(arc)))].map((side) => arcs.filter((arc) => sideOf(arc) === side));
  return sides.flatMap((some) => some.map((arc, place) => ({ ...arc, lane: (place + 0.5) / some.length - 0.5 })));
}

function setPath(id, parts) {
  const [path, shape] = [document.getElementById(id), parts.join("")];
  if (path.getAttribute("d") !== shape) path.setAttribute("d", shape);
}

/** All of a large model in two paths: a box for each node, and a hairline for each arc. */
export function drawOutline() {
  const all = cards().length < nodes.size ? allNodes() : [];
  setPath("far-nodes", all.map(({ corner: [x, y] }) => `M${x + 4},${y + 4}h${CARD.width - 8}v${CARD.height - 8}H${x + 4}z`));
  setPath("far-arcs", all.flatMap((child) => child.arcs.map(([key]) => `M${centre(nodes.get(key))} ${centre(child)}`)));
}

/** Those with a card at either end. */
export function drawArcs() {
  const carded = new Set(cards().map(({ dataset }) => dataset.key));
  const selected = document.querySelector(".card.selected")?.dataset.key;
  const arcs = allNodes()
    .filter((child) => carded.has(child.key) || child.arcs.some(([key]) => carded.has(key)))
    .flatMap(arcsOf)
    .filter(({ parent, child }) => carded.has(parent.key) || carded.has(child.key));
  d3.select("#arc-lines")
    .selectAll("g")
    .data(arcs, ({ parent, child }) => parent.key + child.key)
    .join((enter) => enter.append("g").call((arc) => (arc.append("path"), arc.append("text"))))
    .each(function ({ parent, child, correlation, status, lane }) {
      // In a crowd, only the selected node's arcs and those with something to say stand out.
      const isLost = arcs.length > CROWD && PLAIN.includes(status) && ![parent.key, child.key].includes(selected);
      const points = curve(parent, child, lane);
      const look = `${points} ${correlation} ${isLost} ${status}`;
      if (this.look === look) return;
      this.look = look;
      const [path, label] = this.children;
      const words = [PLAIN.includes(status) ? "" : status, correlation?.toFixed(2).replace("-", "−")];
      const labelAt = (axis) => points.reduce((sum, point, place) => sum + LABEL[place] * point[axis], 0);
      this.setAttribute("class", `arc ${correlation === null ? "unknown" : correlation < 0 ? "negative" : ""} ${isLost || status === "same" ? "faint" : ""} ${status}`);
      d3.select(path).attr("d", `M${points[0]}C${points.slice(1)}`).attr("stroke-width", 1.2 + 3.3 * Math.abs(correlation));
      d3.select(label).attr("x", labelAt(0)).attr("y", labelAt(1)).text(isLost ? "" : words.join(" ").trim());
    });
}
