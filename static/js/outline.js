// Every node of the graph, as the server outlines it. Of a large model, only some have a card.

import { onRedraw } from "./address.js";

export const CARD = { width: 220, height: 116 };

/** By key. A node has `key`, `id`, `title`, `corner`, `isPlaced` and `arcs`. A move changes `corner`, and not `outlined`.
 * A folded group is one such node, with the nodes that are `hidden` in it, and their keys as `members`. */
export let nodes = new Map();

export const allNodes = () => [...nodes.values()];
/** The model's own nodes, whether they are folded away or not. */
export const everyNode = () => allNodes().flatMap((node) => node.hidden ?? node);
export const cards = () => [...document.querySelectorAll(".card")];
export const cardOf = ({ key }) => document.getElementById(`node-${key}`);
export const nodeOf = (card) => nodes.get(card?.dataset.key);
export const centre = ({ corner: [x, y] }) => [x + CARD.width / 2, y + CARD.height / 2];

/** The nodes that reach into the box between two corners. */
export const nodesWithin = ([left, top], [right, bottom]) =>
  allNodes().filter(({ corner: [x, y] }) => x + CARD.width >= left && x <= right && y + CARD.height >= top && y <= bottom);

/** A node that has moved or, for a folded group, its nodes, which move as far. */
export function withMembers(moved) {
  const { hidden, outlined } = nodes.get(moved.key) ?? {};
  return hidden?.map(({ key, corner }) => ({ key, corner: corner.map((value, axis) => value + moved.corner[axis] - outlined[axis]) })) ?? [moved];
}

export function findNode(text) {
  const wanted = text.trim().toLowerCase();
  return (
    everyNode().find(({ id }) => id === text.trim()) ??
    everyNode().find(({ title }) => title.toLowerCase() === wanted) ??
    everyNode().find(({ title }) => wanted && title.toLowerCase().includes(wanted))
  );
}

onRedraw(() => {
  const outline = JSON.parse(document.getElementById("outline")?.textContent ?? "[]");
  nodes = new Map(outline.map((node) => [node.key, { ...node, outlined: node.corner }]));
  const titles = everyNode().map(({ title }) => title);
  d3.select("#node-titles").selectAll("option").data(titles).join("option").filter(function (title) {
    return this.value !== title;
  }).attr("value", String);
});
