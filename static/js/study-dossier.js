// Opens the study's dossier over an expert's screen.

document.addEventListener("click", ({ target }) => {
  const dialog = document.getElementById("study-dossier");
  if (target.id === "close-dossier") dialog.close();
  if (target.id !== "open-dossier") return;
  const waiting = dialog.querySelector("template");
  waiting?.replaceWith(waiting.content);
  dialog.showModal();
});
