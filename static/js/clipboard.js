// Copying nodes and pasting them, in any model and tab. The browser notes only which nodes, and the server copies them.

import { onRedraw } from "./address.js";
import { call, edit } from "./edits.js";
import { reveal } from "./graph.js";
import { announce } from "./messages.js";
import { addressOf, addressOfNode, selectedKeys, selectedOnCanvas } from "./selection.js";
import { attempt } from "./storage.js";

const LASTS = 60 * 60 * 1000;

function copied() {
  const { user, at, pasting } = attempt(() => JSON.parse(localStorage.getItem("copied"))) ?? {};
  return user === document.body.dataset.user && Date.now() - at < LASTS ? pasting : null;
}

const offerPaste = () => (document.getElementById("paste").hidden = !copied());
onRedraw(offerPaste);
addEventListener("storage", offerPaste);

export function copy() {
  const { model, revision } = document.getElementById("stage").dataset;
  const [id, version] = model.replace("/models/", "").split("@");
  const nodes = selectedKeys();
  const pasting = { nodes, from_model: id, ...(version ? { from_version: Number(version) } : { copied_at: Number(revision) }) };
  const isKept = attempt(() => (localStorage.setItem("copied", JSON.stringify({ user: document.body.dataset.user, at: Date.now(), pasting })), true));
  announce(isKept ? `Copied ${nodes.length > 1 ? `${nodes.length} nodes` : "1 node"}, to paste here or in another model.` : "This browser's storage is blocked or full, so nothing was copied.");
  offerPaste();
}

/** Near the point `x`, `y`. The copies are then the selection. */
export async function paste([x, y]) {
  const pasting = copied();
  if (!pasting) return announce("There is nothing to paste. Select nodes and copy them first.");
  const then = ({ nodes }) => (nodes.length > 1 ? addressOf(nodes.map(({ key }) => key)) : addressOfNode(nodes[0].key));
  if (await edit(() => call("POST", "/selection/paste", { ...pasting, position: { x, y } }, { revised: false }), { then })) {
    selectedOnCanvas().slice(0, 1).forEach(reveal);
  }
}
