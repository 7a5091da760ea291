// Which groups are folded. The server decides when a page loads, and from then on only the user does.

import { go, headers, onRedraw } from "./address.js";
import { recall, remember } from "./storage.js";

const STORED = `folds ${location.pathname.split(/[/@]/)[2]}`; // by the model, for all its pages and versions
const chosen = recall(STORED, {});
const isFolded = (button) => button.getAttribute("aria-expanded") === "false";

/** Names the folded groups for the next redraws, and tells whether the page shows just these. */
function announceFolds() {
  const buttons = [...document.querySelectorAll("[data-fold]")];
  const isWanted = (button) => chosen[button.dataset.fold] ?? isFolded(button);
  headers["Beliefvine-Folded"] = ["-", ...buttons.filter(isWanted).map(({ dataset }) => dataset.fold)].join();
  return buttons.every((button) => isWanted(button) === isFolded(button));
}

export function setFolded(key, wanted) {
  chosen[key] = wanted;
  remember(STORED, chosen);
  announceFolds();
  return go();
}

onRedraw(() => document.querySelector(".canvas") && !announceFolds() && go());
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-fold]");
  if (button) setFolded(button.dataset.fold, !isFolded(button));
});
