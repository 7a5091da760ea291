// Moving cards in Draw. One that is selected takes the rest of the selection along.

import { drawArcs, drawOutline } from "./arcs.js";
import { edit, savePositions } from "./edits.js";
import { place } from "./graph.js";
import { cardOf } from "./outline.js";
import { drawHalos, selectedOnCanvas } from "./selection.js";

export const GRID = 10;
export const snap = (value) => Math.round(value / GRID) * GRID;

/** A node, or all that are selected if it is one of them. */
export function withSelection(node) {
  const selection = selectedOnCanvas();
  return selection.includes(node) ? selection : [node];
}

/** Puts a node on the grid near this corner, and moves the rest of its selection as far. */
export function moveTo(node, corner) {
  const moved = withSelection(node);
  const offset = corner.map((value, axis) => snap(value) - node.corner[axis]);
  for (const each of moved) each.corner = each.corner.map((value, axis) => value + offset[axis]);
  moved.map(cardOf).filter(Boolean).forEach(place);
  if (!moved.every(cardOf)) drawOutline();
  drawArcs();
  drawHalos();
}

export const saveMove = (moved) => edit(() => savePositions(moved));
