// Brushing: a drag along an axis of the cobweb plot picks cases, there and in the scatter plots.

import { onRedraw } from "./address.js";
import { onFilled } from "./pending.js";

const HEIGHT = 240;
const brushes = new Map(); // by axis: from and to, in pixels from the top
let drawn; // a redraw of the same cases keeps the brushes

function brushable(plot) {
  const percentiles = JSON.parse(plot.dataset.cases);
  if (plot.dataset.cases !== drawn) brushes.clear();
  drawn = plot.dataset.cases;

  function show() {
    const picked = percentiles[0].map((_, place) =>
      [...brushes].every(([axis, [from, to]]) => {
        const y = (HEIGHT * (100 - percentiles[axis][place])) / 100;
        return from <= y && y <= to;
      }),
    );
    for (const chart of [plot, ...document.querySelectorAll(".scatters svg")]) {
      chart.classList.toggle("brushed", brushes.size > 0);
      chart.querySelectorAll("path, circle").forEach((mark, place) => mark.classList.toggle("picked", picked[place]));
    }
    for (const axis of plot.querySelectorAll("[data-axis]")) {
      const [from, to] = brushes.get(axis.dataset.axis) ?? [0, 0];
      d3.select(axis).select(".brush").attr("y", from).attr("height", to - from);
    }
    document.getElementById("picked").textContent = brushes.size ? `${picked.filter(Boolean).length} of ${picked.length} picked.` : "";
  }

  function brush({ y, subject }) {
    const axis = this.parentNode;
    const [from, to] = [subject.y, y].map((end) => Math.min(Math.max(end, 0), HEIGHT)).sort((a, b) => a - b);
    to - from < 3 ? brushes.delete(axis.dataset.axis) : brushes.set(axis.dataset.axis, [from, to]);
    show();
  }

  const drag = d3.drag().container(function () { return this; }).on("drag end", brush);
  d3.select(plot).selectAll(".grip").call(drag);
  show();
}

const prepare = () => document.querySelectorAll("#cobweb").forEach(brushable);
onRedraw(prepare);
onFilled(prepare);
