// Draw's sidebar for several nodes. The server does not know which they are, so its forms send their keys.

import { restore, settle, valueOf } from "./drafts.js";
import { call, edit, post } from "./edits.js";
import { fit } from "./graph.js";
import { announce, clearProblems, showProblem } from "./messages.js";
import { everyNode, findNode } from "./outline.js";
import { addressOf, onSelection, selectSeveral, selectedKeys, selectedNodes } from "./selection.js";

const MOST_LISTED = 6;
const sending = new Set(); // forms, so that a second press does not act on the result of the first

/** The keys of each group's nodes, by its name. */
const groups = () => new Map(JSON.parse(document.getElementById("group-members").textContent));
const counted = ({ length }) => `${length.toLocaleString("en")} ${length === 1 ? "node" : "nodes"}`;

onSelection(() => {
  if (!document.getElementById("sidebar-several")) return;
  const nodes = selectedNodes();
  const groupOf = new Map([...groups()].flatMap(([name, keys]) => keys.map((key) => [key, name])));
  const listed = nodes.slice(0, MOST_LISTED).map(({ title }) => title);
  d3.select("#selection-count").text(`${counted(nodes)} selected`);
  d3.select("#selection-titles").text([...listed, ...(nodes.length > MOST_LISTED ? ["…"] : [])].join(", "));

  d3.select("#copies-groups")
    .selectAll(".field")
    .data(nodes.length > MOST_LISTED ? [] : nodes, ({ key }) => `${key} ${groupOf.get(key)}`)
    .join((added) => {
      const fields = added.append("div").attr("class", "field");
      fields.append("label").attr("for", ({ key }) => `copies-${key}`);
      const inputs = fields.append("input").attr("dir", "auto").attr("autocomplete", "off").attr("placeholder", "None");
      inputs.attr("id", ({ key }) => `copies-${key}`).attr("name", ({ key }) => `group-${key}`).attr("value", ({ key }) => groupOf.get(key) ?? "");
      return fields;
    })
    .select("label")
    .text(({ title }) => `Group for “${title}” and its copies`);
  restore([...document.querySelectorAll("#copies-groups input")]);

  const names = new Set(nodes.map(({ key }) => groupOf.get(key)));
  const parts = names.size > 1 ? [...names].filter(Boolean) : [];
  d3.select("#heirs-field").property("hidden", !parts.length);
  d3.select("#heirs").selectAll("option").data(["", ...parts], String).join("option").attr("value", String).text((name) => (name ? `Those in “${name}”` : "All that are selected"));
});

/** Opens the form that makes `parent` a parent of these nodes. */
export async function offerCommonParent(parent, keys) {
  await selectSeveral(keys);
  const { elements } = document.getElementById("common-parent");
  elements.parent.value = findNode(parent.title).key === parent.key ? parent.title : parent.id;
  elements.parent.dispatchEvent(new Event("input", { bubbles: true }));
  elements.rank_correlation.focus();
}

export async function deleteNodes(nodes) {
  const edited = await edit(() => call("POST", "/selection/delete", { nodes }), { then: () => ({ node: "" }) });
  if (edited) announce([`Deleted ${counted(nodes)}, which Undo brings back.`, edited.notice].join(" ").trim());
}

function clear(fields) {
  for (const field of fields) {
    settle(field, valueOf(field));
    if (field.matches("input")) field.value = field.defaultValue;
  }
}

async function send(form, keys, { fields = {}, then } = {}) {
  if (sending.has(form)) return;
  sending.add(form);
  const typed = [...form.querySelectorAll("input")];
  const body = new URLSearchParams({ ...Object.fromEntries(new FormData(form)), ...fields, nodes: keys.join(" ") });
  const request = (settled) => post(form.dataset.sendTo, body, "sidebar-several", settled);
  const edited = await edit(request, { field: typed[0], onSaved: () => clear(typed), then });
  sending.delete(form);
  if (edited) announce(edited.notice ?? `${edited.summary}.`);
  return edited;
}

const SUBMIT = {
  "extend-selection"(form) {
    const field = form.elements.added;
    const keys = groups().get(field.value.trim()) ?? [findNode(field.value)?.key].filter(Boolean);
    if (!keys.length) return showProblem({ detail: "There is no such node or group.", field: "added" }, form);
    clearProblems(form);
    clear([field]);
    selectSeveral([...selectedKeys(), ...keys]);
  },
  async duplicate(form) {
    const [keys, known] = [selectedKeys(), new Set(everyNode().map(({ key }) => key))];
    const then = ({ nodes }) => addressOf([...keys, ...nodes.map(({ key }) => key).filter((key) => !known.has(key))]);
    if (await send(form, keys, { then })) fit();
  },
  "common-parent"(form) {
    const parent = findNode(form.elements.parent.value);
    if (!parent) return showProblem({ detail: "There is no such node.", field: "parent" }, form);
    const part = new Set(groups().get(document.getElementById("heirs").value) ?? selectedKeys());
    send(form, selectedKeys().filter((key) => part.has(key)), { fields: { parent: parent.key } });
  },
  "group-selection": (form) => send(form, selectedKeys()),
};
document.addEventListener("submit", ({ target: form }) => SUBMIT[form.getAttribute("id")]?.(form));

// The second half of a double click would act on the result of the first.
addEventListener("click", (event) => event.detail > 1 && event.target.matches("#sidebar-several button, #paste") && (event.preventDefault(), event.stopPropagation()), true);

document.addEventListener("click", async ({ target }) => {
  if (target.id === "delete-selection") deleteNodes(selectedKeys());
  if (target.id === "ungroup") edit(() => call("POST", "/selection/group", { nodes: selectedKeys(), name: null }));
  if (!target.dataset.select) return;
  await selectSeveral(target.dataset.select.trim().split(" "));
  const field = document.querySelector(target.dataset.focus ?? "#selection-parent");
  field?.focus();
  field?.select();
});
