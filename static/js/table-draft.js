// The rows of a model's table, under what was typed, pasted or uploaded and is not applied yet.

import { announce } from "./messages.js";
import { recall, remember } from "./storage.js";

const keyOf = ({ stamp }) => stamp.split(".")[0];
const blank = (erased) => ({ edited: {}, added: [], readings: {}, notes: [], erased });

export class Draft {
  /** It is kept in the tab under `name`, until an expert is `erased` whose name it may hold. */
  constructor(name, erased) {
    this.name = name;
    this.saved = [];
    this.state = recall(name) ?? blank(erased);
    if (this.state.erased === erased) return;
    if (!this.isEmpty) announce("An expert's name was erased, and with it what you had typed in this table and not applied.");
    this.state.erased = erased;
    this.clear();
  }

  get isEmpty() {
    return !Object.keys(this.state.edited).length && !this.state.added.some(({ cells }) => Object.values(cells).some(Boolean));
  }

  get length() {
    return this.saved.length + this.state.added.length;
  }

  keep = () => remember(this.name, this.state);

  clear() {
    this.state = blank(this.state.erased);
    this.keep();
  }

  /** Takes the model's rows. What was typed for one that has gone stays in sight, below them. */
  load(rows) {
    this.saved = rows;
    const keys = new Set(rows.map(keyOf));
    for (const [key, row] of Object.entries(this.state.edited)) {
      if (keys.has(key)) continue;
      this.state.added.push(row);
      delete this.state.edited[key];
    }
  }

  typedAt(place) {
    return place < this.saved.length ? this.state.edited[keyOf(this.saved[place])] : this.state.added[place - this.saved.length];
  }

  cell(place, column) {
    const saved = this.saved[place]?.cells[column] ?? "";
    const text = this.typedAt(place)?.cells[column] ?? saved;
    return { text, isTyped: text !== saved };
  }

  type(place, column, text) {
    const { edited, added } = this.state;
    const saved = this.saved[place];
    while (this.length <= place) added.push({ cells: {} });
    const row = saved ? (edited[keyOf(saved)] ??= { stamp: saved.stamp, cells: { id: saved.cells.id } }) : this.typedAt(place);
    row.cells[column] = text;
    if (!saved || row.line) return;
    if (Object.entries(row.cells).every(([name, typed]) => typed === saved.cells[name])) delete edited[keyOf(saved)];
  }

  /** Lays the rows of a file over the others. A second row for one node stays apart, as a fault. */
  take({ rows, keys, total, notes }) {
    const [seen, saved] = [new Set(), new Map(this.saved.map((row) => [keyOf(row), row.cells]))];
    rows.forEach((row, number) => {
      const key = keys[number];
      if (!key || seen.has(key)) return this.state.added.push(row);
      seen.add(key);
      const earlier = this.state.edited[key];
      const own = saved.get(key) ?? {};
      const typed = Object.entries(earlier?.cells ?? {}).filter(([name]) => (row.cells[name] ?? own[name]) === own[name]);
      this.state.edited[key] = { ...row, cells: { ...row.cells, ...Object.fromEntries(typed) } };
    });
    Object.assign(this.state, { readings: { total }, notes });
  }

  /** The rows to send, and the place of each in the grid. */
  sent() {
    const places = Array.from({ length: this.length }, (_, place) => place).filter((place) => this.typedAt(place));
    return { places, rows: places.map((place) => this.typedAt(place)) };
  }
}
