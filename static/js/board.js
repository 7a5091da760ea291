// The board of bins or given values, which the server lays anew when the expert's limits change.

const board = document.getElementById("board");
const FEWEST_PLACES = 8; // a tray has room for as many chips, and they shrink once one holds more

/** Whether the first box is to get the focus once the board is laid. */
let isAwaited = false;

function drawChips() {
  const bins = [...board.querySelectorAll(".bin")];
  const counts = bins.map((bin) => Math.max(0, Math.floor(bin.querySelector("input").valueAsNumber || 0)));
  board.style.setProperty("--places", Math.max(FEWEST_PLACES, ...counts));
  for (const [place, bin] of bins.entries()) bin.style.setProperty("--chips", counts[place]);
}

function moveChip({ target }) {
  const button = target.closest("[data-chips]");
  if (!button) return;
  const count = button.parentNode.querySelector("input");
  count.stepUp(Number(button.dataset.chips));
  count.dispatchEvent(new Event("input", { bubbles: true }));
  document.getElementById("placed").textContent = `${count.labels[0].textContent}: ${count.value}`;
}

if (board) {
  const limits = document.getElementById("limits");
  board.addEventListener("click", moveChip);
  board.addEventListener("input", drawChips);

  // Someone who goes on from the last limit may be ahead of the board, or in the one that it replaces.
  limits.addEventListener("input", () => (isAwaited = false));
  limits.addEventListener("keydown", (event) => {
    const isOnward = event.key === "Enter" || (event.key === "Tab" && !event.shiftKey);
    if (!isOnward || event.target !== [...limits.querySelectorAll("input")].pop()) return;
    isAwaited = true;
    if (event.key === "Enter") event.preventDefault();
  });
  for (const type of ["pointerdown", "input"]) document.addEventListener(type, ({ isTrusted }) => isTrusted && (isAwaited = false));
  new MutationObserver(() => {
    drawChips();
    if (isAwaited) board.querySelector(".field input")?.focus();
    isAwaited = false;
  }).observe(board, { childList: true });
  drawChips();
}
