// Keeps the slider and the typed answer in step, and moves influences up and down.

const slider = document.getElementById("slider");
if (slider) {
  const typed = slider.form.elements.value;
  slider.addEventListener("input", () => {
    typed.value = slider.value + (slider.dataset.percent && slider.valueAsNumber < 1 ? "%" : "");
  });
  // The server reads what was typed, and its preview carries the number.
  document.addEventListener("htmx:after:swap", () => {
    const read = document.querySelector("#preview [data-read]")?.dataset.read;
    if (read && document.activeElement !== slider) slider.value = read;
  });
}

document.querySelector("[data-practice]")?.addEventListener("submit", (event) => event.preventDefault());

document.addEventListener("click", ({ target }) => {
  const item = target.dataset.move && target.closest("li");
  if (!item) return;
  // The neighbour is what moves, so that the button keeps the focus.
  if (target.dataset.move === "up") item.after(item.previousElementSibling ?? "");
  else item.before(item.nextElementSibling ?? "");
});

// A rationale outlives a switch of method or a reload, until its answer is saved.
const rationale = document.getElementById("rationale");
if (rationale) {
  rationale.value = sessionStorage.getItem(location.pathname) ?? rationale.value;
  rationale.addEventListener("input", () => sessionStorage.setItem(location.pathname, rationale.value));
  rationale.form.addEventListener("htmx:after:request", ({ target, detail: { ctx } }) => {
    if (target === rationale.form && ctx.response.status < 400) sessionStorage.removeItem(location.pathname);
  });
}
