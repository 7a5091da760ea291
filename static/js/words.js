// The scripts' own sentences, in the language of the page.

const translations = JSON.parse(document.body.dataset.words ?? "{}");

export const isTranslated = "words" in document.body.dataset;

/** A literal English template, with `{name}` for each of the `values`. */
export const say = (template, values = {}) => (translations[template] ?? template).replace(/\{(\w+)\}/g, (_, name) => values[name]);
