// A file that is chosen, dropped or pasted is uploaded, and its reference is put at the cursor.

import { NO_REPLY, clearProblems, readProblem, showProblem } from "./messages.js";
import { watched } from "./sending.js";

const form = document.getElementById("editor");
const [text, chooser, save] = [form.elements.dossier, form.elements.attachment, form.querySelector(".primary")];
let uploading = 0;

/** As a paragraph of its own, and in place of nothing that was typed. */
function insert(markdown) {
  const at = text.selectionEnd;
  const gap = at ? "\n\n".slice(/\n{0,2}$/.exec(text.value.slice(0, at))[0].length) : "";
  text.setRangeText(`${gap}${markdown}\n\n`, at, at, "end");
  text.focus();
  text.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Resolves to what went wrong, if anything did. */
async function upload(file) {
  const body = new FormData();
  body.append("file", file);
  try {
    const response = await watched(form.dataset.attachments, { method: "POST", body });
    if (!response.ok) return readProblem(response.status, await response.text());
    insert((await response.json()).markdown);
  } catch {
    return NO_REPLY;
  }
}

async function attach(files) {
  clearProblems(form);
  save.disabled = ++uploading > 0;
  const refusals = [];
  for (const file of files) {
    const problem = await upload(file);
    if (!problem) continue;
    refusals.push(`${file.name}: ${problem.detail}`);
    showProblem({ status: problem.status, detail: refusals.join(" ") }, form);
  }
  save.disabled = --uploading > 0;
}

text.selectionStart = text.value.length;
document.getElementById("attach").addEventListener("click", () => chooser.click());
chooser.addEventListener("change", () => {
  attach([...chooser.files]);
  chooser.value = "";
});
text.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
for (const gesture of ["drop", "paste"]) {
  text.addEventListener(gesture, (event) => {
    const given = event.dataTransfer ?? event.clipboardData;
    // Word and Excel put a picture of the copied text beside it, and the text is what is meant.
    if (!given.files.length || (gesture === "paste" && given.types.includes("text/html") && given.getData("text/plain"))) return;
    event.preventDefault();
    attach([...given.files]);
  });
}
