// Draws the arcs between cards. Width shows strength, and an open orange head a negative sign.

export const CARD = { width: 220, height: 116 };
const CROWD = 30;
const HEAD = 9;

export const cards = () => [...document.querySelectorAll(".card")];
export const corner = (card) => [Number(card.dataset.x), Number(card.dataset.y)];

/** The four points of a curve between the facing sides of two cards. */
function curve(parent, child, lane) {
  const [from, to] = [corner(parent), corner(child)];
  const size = [CARD.width, CARD.height];
  const along = Math.abs(to[0] - from[0]) > CARD.width + 2 * HEAD ? 0 : 1;
  const across = 1 - along;
  const sign = Math.sign(to[along] - from[along]) || 1;
  const [start, end] = [from, to].map(([x, y]) => [x + size[0] / 2, y + size[1] / 2]);
  start[along] += (sign * size[along]) / 2;
  end[along] -= sign * (size[along] / 2 + HEAD);
  end[across] += lane * size[across] * 0.7;
  const [first, second] = [[...start], [...end]];
  const length = Math.abs(end[along] - start[along]);
  first[along] += sign * Math.min(length / 2, 130);
  second[along] -= sign * Math.min(length / 2, 130);
  // An arc that would run straight through the cards between its ends bows around them.
  if (length > size[along] * 1.3 && Math.abs(to[across] - from[across]) < size[across] / 2) {
    first[across] -= size[across] * 0.85;
    second[across] -= size[across] * 0.85;
  }
  return [start, first, second, end];
}

function arcsOf(child, byId) {
  const arcs = JSON.parse(child.dataset.arcs).map(([id, rank, status = ""]) => ({ parent: byId.get(id), child, rank, status }));
  // Arcs arrive side by side, in the order of their parents, so that they do not cross there.
  arcs.sort((a, b) => corner(a.parent)[1] - corner(b.parent)[1]);
  return arcs.map((arc, place) => ({ ...arc, points: curve(arc.parent, child, (place + 0.5) / arcs.length - 0.5) }));
}

export function drawArcs() {
  const byId = new Map(cards().map((card) => [card.dataset.node, card]));
  const arcs = cards().flatMap((card) => arcsOf(card, byId));
  d3.select("#arc-lines")
    .classed("crowded", arcs.length > CROWD)
    .selectAll("g")
    .data(arcs, ({ parent, child }) => parent.id + child.id)
    .join((enter) => enter.append("g").call((arc) => (arc.append("path"), arc.append("text"))))
    .each(function ({ parent, child, rank, status, points }) {
      const near = parent.matches(".selected") || child.matches(".selected");
      const look = `${points} ${rank} ${near} ${status}`;
      if (this.look === look) return;
      this.look = look;
      const [path, label] = this.children;
      const middle = (axis) => (points[0][axis] + 3 * points[1][axis] + 3 * points[2][axis] + points[3][axis]) / 8;
      this.setAttribute("class", `arc ${rank === null ? "unknown" : rank < 0 ? "negative" : ""} ${near ? "near" : ""} ${status}`);
      d3.select(path).attr("d", `M${points[0]}C${points.slice(1)}`).attr("stroke-width", 1.2 + 3.3 * Math.abs(rank));
      d3.select(label).attr("x", middle(0)).attr("y", middle(1)).text([["same", "formula"].includes(status) ? "" : status, rank?.toFixed(2).replace("-", "−")].join(" ").trim());
    });
}
