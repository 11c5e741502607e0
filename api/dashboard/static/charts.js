// Draws the charts that api/dashboard/charts.py describes.

const COLOURS = ["#2458d6", "#e07b1a", "#16946b", "#a348c9", "#d23c5a", "#1799b8", "#8a6d1f", "#56627a"];
const DASHES = ["solid", "dash", "dot", "dashdot"];
const INK = "#182033";
const MUTED = "#626d83";
const GRID = "#e9ecf2";
const PALE = "#a9bff2";
const DAY_MS = 86400000;

// Plotly reads a subset of HTML in labels, links included.
const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const short = (text, most) => plain(text.length > most ? `${text.slice(0, most - 1)}…` : text);
const xs = (points) => points.map((point) => point.x);
const ys = (points) => points.map((point) => point.y);

const axis = (title, more) => ({
  title: { text: title ?? "", standoff: 10 }, gridcolor: GRID, zeroline: false, ticklabelstandoff: 5,
  automargin: true, fixedrange: true, ...more,
});

const whiskers = (points, color = INK) => ({
  array: points.map((point) => point.interval && point.interval[1] - point.y),
  arrayminus: points.map((point) => point.interval && point.y - point.interval[0]),
  color, thickness: 1.2, width: 3,
});

// Each kind of chart has a function of that name, which returns Plotly's traces and layout.

function ranking({ points, y, whole }) {
  const places = points.map((_, place) => place);
  const bars = {
    type: "bar", orientation: "h", x: ys(points), y: places, error_x: whiskers(points),
    marker: { color: places.map((place) => (place ? PALE : COLOURS[0])), cornerradius: 3 },
    hovertext: xs(points).map(plain), hovertemplate: `%{hovertext}: %{x:${whole ? "," : ".4f"}}<extra></extra>`,
    ...(whole && { texttemplate: "%{x:,}", textposition: "auto", textangle: 0, cliponaxis: false }),
  };
  const ticktext = points.map((point) => short(point.x, 40));
  const yaxis = axis("", { tickvals: places, ticktext, autorange: "reversed", showgrid: false, tickfont: { color: INK } });
  return [[bars], { xaxis: axis(y), yaxis, bargap: 0.35, height: 70 + (points.length > 8 ? 28 : 42) * points.length }];
}

function columns({ points, x, y }) {
  const bars = {
    type: "bar", x: xs(points), y: ys(points), error_y: whiskers(points), width: Math.min(0.7, 0.12 * points.length),
    marker: { color: PALE, cornerradius: 3 }, hovertemplate: `${x} %{x}: %{y:.4f}<extra></extra>`,
  };
  return [[bars], { xaxis: axis(x, { type: "category", showgrid: false, range: [-0.5, points.length - 0.5] }), yaxis: axis(y) }];
}

// Returns a line for each series. The series of one family share a colour, and differ in their dashes.
function lines(series, format) {
  const families = series.map((one) => one.family ?? one.name);
  const distinct = [...new Set(families)];
  return series.map(({ name, points }, place) => {
    const color = COLOURS[distinct.indexOf(families[place]) % COLOURS.length];
    const earlierInFamily = families.slice(0, place).filter((other) => other === families[place]).length;
    const dash = DASHES[earlierInFamily % DASHES.length];
    return {
      name: plain(name), mode: series.length > 6 && points.length > 6 ? "lines" : "lines+markers",
      x: xs(points), y: ys(points), error_y: whiskers(points, color), line: { color, dash, width: 2 }, cliponaxis: false,
      hovertemplate: `%{fullData.name}<br>%{x}: %{y:${format}}<extra></extra>`,
    };
  });
}

const ABOVE = { orientation: "h", x: 0, y: 1, yanchor: "bottom" };

function curves({ series, marks = [], x, y }) {
  const shapes = marks.map((mark) => ({
    type: "line", x0: mark.x, x1: mark.x, yref: "paper", y0: 0, y1: 1, line: { color: MUTED, width: 1, dash: "dot" },
    label: { text: `${mark.text} `, textposition: "end", textangle: 0, xanchor: "right", yanchor: "top" },
  }));
  const many = series.length > 4;
  const layout = { xaxis: axis(x), yaxis: axis(y), shapes, showlegend: true, legend: many ? {} : ABOVE };
  return [lines(series, ".4f"), { ...layout, height: many ? 420 : 320 }];
}

function days({ series, percent }) {
  const times = series.flatMap((one) => xs(one.points)).map(Date.parse);
  const first = Math.min(...times);
  const last = Math.max(...times);
  const range = [first - DAY_MS / 2, last + DAY_MS / 2].map((time) => new Date(time).toISOString());
  const dtick = DAY_MS * Math.ceil(((last - first) / DAY_MS + 1) / 4);
  const xaxis = axis("", { type: "date", tickformat: "%b %-d", hoverformat: "%b %-d", range, dtick, tick0: new Date(first).toISOString(),
    tickangle: 0, showgrid: false, showline: true, linecolor: GRID });
  const yaxis = axis("", { rangemode: "tozero", nticks: 5, tickformat: percent ? "~%" : "" });
  const legend = { orientation: "h", x: 0, y: -0.15, itemwidth: 30, font: { size: 11 } };
  return [lines(series, percent ? ".1%" : ".3f"), { xaxis, yaxis, legend, showlegend: series.length <= 4 }];
}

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

function describe({ user, item, rating, predicted, place }) {
  const text = [`${short(user, 40)} · ${short(item, 40)}`];
  text.push(rating === null ? "liked" : `rated ${rating}`);
  if (predicted !== null) text.push(`predicted ${predicted.toFixed(2)}`);
  if (place !== null) text.push(`place ${place} in the list`);
  return text.join("<br>");
}

function scatter(chart) {
  const points = chart.points.map(([user, item, rating, predicted, place]) => ({ user, item, rating, predicted, place }));
  const index = (ids) => new Map([...new Set(ids)].map((id, place) => [id, place]));
  const users = index(points.map((point) => point.user));
  const items = index(points.map((point) => point.item).sort());
  const threshold = Number(document.querySelector("#colouring input").value);
  const { isGood, names } = COLOURINGS[document.querySelector("#colouring select").value];
  const traces = [true, false].map((good, side) => {
    const some = points.filter((point) => isGood(point, threshold) === good);
    const percent = Math.round((100 * some.length) / points.length);
    return {
      name: `${names[side]} ${threshold}: ${some.length} (${percent}%)`,
      mode: "markers",
      marker: { color: COLOURS[side], size: points.length > 2000 ? 5 : 7, opacity: 0.8, symbol: good ? "circle" : "diamond" },
      x: some.map((point) => users.get(point.user)),
      y: some.map((point) => items.get(point.item)),
      hoverinfo: "text",
      hovertext: some.map(describe),
    };
  });
  const unlabelled = { showticklabels: false, showgrid: false, showline: true, linecolor: GRID };
  const xaxis = axis(`${users.size} users`, { ...unlabelled, range: [-1, users.size] });
  return [traces, { xaxis, yaxis: axis(`${items.size} items`, unlabelled), showlegend: true, legend: ABOVE }];
}

function wireColouring(render) {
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

export async function draw(figure) {
  const chart = JSON.parse(figure.querySelector("script").textContent);
  const render = () => {
    const [traces, layout] = { ranking, columns, curves, days, scatter }[chart.kind](chart);
    if (layout.height) figure.style.height = `${layout.height}px`;
    const base = {
      font: { family: getComputedStyle(figure).fontFamily, size: 12, color: MUTED }, margin: { l: 8, r: 12, t: 8, b: 8 },
      showlegend: false, hovermode: "closest", dragmode: false, hoverlabel: { bgcolor: INK, bordercolor: INK, font: { color: "#fff" } },
    };
    return Plotly.react(figure, traces, { ...base, ...layout }, { displayModeBar: false, responsive: true, showTips: false });
  };
  if (chart.kind === "scatter") wireColouring(render);
  await render();
  figure.on("plotly_click", ({ points: [point] }) => {
    const target = chart.kind === "scatter" ? `#user-${point.x}` : chart.points?.[point.pointIndex].link;
    if (target) location.assign(target);
  });
}
