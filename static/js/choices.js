// A refusal may offer `choices`: readings of what was sent, each with the fields that settle it.

const texts = (value) => [value ?? ""].flat().map(String);

/** Puts `chosen` fields into a FormData or URLSearchParams, and returns that. */
export function withChosen(fields, chosen = {}) {
  for (const [name, value] of Object.entries(chosen)) {
    fields.delete(name);
    for (const text of texts(value)) fields.append(name, text);
  }
  return fields;
}

/** Makes the visible fields of `form` say what was chosen. A hidden one would keep it for good. */
export function showChosen(form, chosen) {
  for (const field of form?.elements ?? []) {
    if (!(field.name in chosen) || field.matches("button, [type=hidden], [type=file]")) continue;
    const values = texts(chosen[field.name]);
    if (field.matches("[type=checkbox], [type=radio]")) field.checked = values.includes(field.getAttribute("value") ?? "true");
    else field.value = values.join(" ");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

/** Buttons for `showProblem`. `again` gets the fields of one choice, on top of the `earlier` ones. */
export function offered(problem, form, earlier, again) {
  return problem.choices?.map(({ label, fields }) => [label, () => (showChosen(form, fields), again({ ...earlier, ...fields }))]);
}
