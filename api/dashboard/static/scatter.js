// The scatter plot of one batch's held-out ratings, with its controls.

import { axis, colour, GRID, INK, wrap } from "./chart_style.js";

// For each way to colour the scatter plot: whether a point is on the good side, and the names of the two sides.
const COLOURINGS = {
  error: {
    isGood: ({ rating, predicted }, limit) => rating !== null && predicted !== null && Math.abs(rating - predicted) <= limit,
    names: ["Off by at most", "Off by more than"],
  },
  predicted: {
    isGood: ({ predicted }, limit) => predicted !== null && predicted >= limit,
    names: ["Predicted at least", "Predicted under"],
  },
  rating: {
    isGood: ({ rating }, limit) => rating === null || rating >= limit,
    names: ["Rated at least", "Rated under"],
  },
  place: {
    isGood: ({ place }, limit) => place !== null && place <= limit,
    names: ["In the top", "Not in the top"],
  },
};

// Returns the chart's points, each with its place on both axes.
function pointsOf(chart) {
  const index = (ids) => new Map([...new Set(ids)].map((id, place) => [id, place]));
  const users = index(chart.points.map(([user]) => user));
  const items = index(chart.points.map(([, item]) => item).sort());
  const titles = new Map(chart.titles);
  const points = chart.points.map(([user, item, rating, predicted, place], number) => (
    { number, user, title: titles.get(item) ?? item, rating, predicted, place, x: users.get(user), y: items.get(item) }
  ));
  return { points, users, items };
}

function describe({ user, title, rating, predicted, place }) {
  const facts = [`${user} · ${title}`, rating === null ? "no rating" : `rated ${rating}`];
  if (predicted !== null) facts.push(`predicted ${predicted.toFixed(2)}`);
  if (place !== null) facts.push(`place ${place} in the list`);
  return facts;
}

export function scatter(chart) {
  const { points, users, items } = pointsOf(chart);
  const threshold = Number(document.querySelector("#colouring input").value);
  const { isGood, names } = COLOURINGS[document.querySelector("#colouring select").value];
  const traces = [true, false].map((good, side) => {
    const some = points.filter((point) => isGood(point, threshold) === good);
    const percent = Math.round((100 * some.length) / points.length);
    return {
      name: `${names[side]} ${threshold}: ${some.length} (${percent}%)`,
      mode: "markers",
      marker: { color: colour(side), size: points.length > 2000 ? 5 : 7, opacity: 0.8, symbol: good ? "circle" : "diamond" },
      x: some.map((point) => point.x),
      y: some.map((point) => point.y),
      customdata: some.map((point) => point.number),
      hoverinfo: "text",
      hovertext: some.map((point) => describe(point).flatMap((fact) => wrap(fact, 60)).join("<br>")),
    };
  });
  const unlabelled = { showticklabels: false, showgrid: false, showline: true, linecolor: GRID };
  const xaxis = axis(`${users.size} users`, { ...unlabelled, range: [-1, users.size] });
  const legend = { orientation: "h", x: 0, y: 1, yanchor: "bottom" };
  return [traces, { xaxis, yaxis: axis(`${items.size} items`, unlabelled), showlegend: true, legend }];
}

export function wireColouring(render) {
  const select = document.querySelector("#colouring select");
  const slider = document.querySelector("#colouring input");
  const output = document.querySelector("#colouring output");
  const reset = () => {
    const [min, max, value, step = (max - min) / 40] = select.selectedOptions[0].dataset.range.split(" ");
    Object.assign(slider, { min, max, step: Number(step).toPrecision(4), value });
    output.value = slider.value;
  };
  reset();
  select.addEventListener("change", () => {
    reset();
    render();
  });
  slider.addEventListener("input", () => {
    output.value = slider.value;
    render();
  });
}

// Writes a point out below the chart when it is clicked, tapped or stepped to, and rings it.
export function wireReading(figure, chart) {
  const { points } = pointsOf(chart);
  const reading = document.querySelector("#reading");
  let chosen = null;
  const choose = (number) => {
    chosen = (number + points.length) % points.length;
    const point = points[chosen];
    reading.querySelector("span").textContent = `${describe(point).join(", ")}.`;
    Object.assign(reading.querySelector("a"), { href: `#user-${point.x}`, hidden: false });
    const ring = { type: "circle", xsizemode: "pixel", ysizemode: "pixel", x0: -8, x1: 8, y0: -8, y1: 8, line: { color: INK } };
    Plotly.relayout(figure, { shapes: [{ ...ring, xanchor: point.x, yanchor: point.y }] });
  };
  figure.on("plotly_click", ({ points: [point] }) => choose(point.customdata));
  for (const button of reading.querySelectorAll("button")) {
    button.addEventListener("click", () => choose(chosen === null ? 0 : chosen + Number(button.value)));
  }
}
