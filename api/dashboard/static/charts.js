// Draws the charts that api/dashboard/charts.py describes.

import { axis, colour, DASHES, GRID, INK, MUTED, PALE, plain, wrap } from "./chart_style.js";
import { scatter, wireColouring, wireReading } from "./scatter.js";

const DAY_MS = 86400000;
const LINE_HEIGHT = 16;

const xs = (points) => points.map((point) => point.x);
const ys = (points) => points.map((point) => point.y);

const whiskers = (points, color = INK) => ({
  array: points.map((point) => point.interval && point.interval[1] - point.y),
  arrayminus: points.map((point) => point.interval && point.y - point.interval[0]),
  color, thickness: 1.2, width: 3,
});

// Returns the ticks of an axis of batches, each with its date if it has one, as many as fit.
function batchTicks(batches, dates, width) {
  const dated = Object.keys(dates).length > 0;
  const every = Math.ceil((batches.length * (dated ? 90 : 30)) / (width - 60));
  const tickvals = batches.filter((_, place) => place % every === 0);
  return { tickvals, ticktext: tickvals.map((batch) => (dated ? `${batch}<br>${dates[batch] ?? ""}` : batch)), tickangle: 0 };
}

// Each kind of chart has a function of that name. It takes the chart and its width, and returns Plotly's traces and layout.

function ranking({ points, y, whole }, width) {
  const places = points.map((_, place) => place);
  const bars = {
    type: "bar", orientation: "h", x: ys(points), y: places, error_x: whiskers(points),
    marker: { color: places.map((place) => (place ? PALE : colour(0))), cornerradius: 3 },
    hovertext: xs(points).map(plain), hovertemplate: `%{hovertext}: %{x:${whole ? "," : ".4f"}}<extra></extra>`,
    ...(whole && { texttemplate: "%{x:,}", textposition: "auto", textangle: 0, cliponaxis: false }),
  };
  const labels = points.map((point) => wrap(point.x, Math.round(Math.min(40, Math.max(width / 16, 16)))));
  const ticktext = labels.map((lines) => lines.join("<br>"));
  const rowHeight = Math.max(points.length > 8 ? 28 : 42, ...labels.map((lines) => 10 + LINE_HEIGHT * lines.length));
  const yaxis = axis("", { tickvals: places, ticktext, autorange: "reversed", showgrid: false, tickfont: { color: INK } });
  return [[bars], { xaxis: axis(y), yaxis, bargap: 0.35, height: 70 + rowHeight * points.length }];
}

function columns({ points, dates, x, y }, width) {
  const bars = {
    type: "bar", x: xs(points), y: ys(points), error_y: whiskers(points), width: Math.min(0.7, 0.12 * points.length),
    marker: { color: PALE, cornerradius: 3 }, hovertemplate: `${x} %{x}: %{y:.4f}<extra></extra>`,
  };
  const range = [Math.min(...xs(points)) - 0.5, Math.max(...xs(points)) + 0.5];
  return [[bars], { xaxis: axis(x, { showgrid: false, range, ...batchTicks(xs(points), dates, width) }), yaxis: axis(y) }];
}

// Returns a line for each series. The series of one family share a colour, and differ in their dashes.
function lines(series, format) {
  const fitsDashes = (family) => series.filter((one) => one.family === family).length <= DASHES.length;
  const families = series.map(({ name, family }) => (family && fitsDashes(family) ? family : name));
  const distinct = [...new Set(families)];
  return series.map(({ name, points }, place) => {
    const color = colour(distinct.indexOf(families[place]));
    const earlierInFamily = families.slice(0, place).filter((other) => other === families[place]).length;
    const dash = DASHES[earlierInFamily];
    return {
      name: wrap(name, 40).join("<br>"), mode: series.length > 6 && points.length > 6 ? "lines" : "lines+markers",
      x: xs(points), y: ys(points), error_y: whiskers(points, color), line: { color, dash, width: 2 }, cliponaxis: false,
      hovertemplate: `%{fullData.name}<br>%{x}: %{y:${format}}<extra></extra>`,
    };
  });
}

function curves({ series, marks = [], dates, x, y }, width) {
  const shapes = marks.map((mark) => ({
    type: "line", x0: mark.x, x1: mark.x, yref: "paper", y0: 0, y1: 1, line: { color: MUTED, width: 1, dash: "dot" },
    label: { text: `${mark.text} `, textposition: "end", textangle: 0, xanchor: "right", yanchor: "top" },
  }));
  const steps = [...new Set(series.flatMap((one) => xs(one.points)))];
  const xaxis = axis(x, dates && batchTicks(steps, dates, width));
  return [lines(series, ".4f"), { xaxis, yaxis: axis(y), shapes, height: 320 }];
}

function days({ series, percent }, width) {
  const times = series.flatMap((one) => xs(one.points)).map(Date.parse);
  const first = Math.min(...times);
  const last = Math.max(...times);
  const range = [first - DAY_MS / 2, last + DAY_MS / 2].map((time) => new Date(time).toISOString());
  const dtick = DAY_MS * Math.ceil(((last - first) / DAY_MS + 1) / 4);
  const xaxis = axis("", { type: "date", tickformat: "%b %-d", hoverformat: "%Y-%m-%d", range, dtick, tick0: new Date(first).toISOString(),
    tickangle: 0, showgrid: false, showline: true, linecolor: GRID });
  const yaxis = axis("", { rangemode: "tozero", nticks: 5, tickformat: percent ? "~%" : "" });
  return [lines(series, percent ? ".1%" : ",.3~f"), { xaxis, yaxis, height: width < 400 ? 190 : 240 }];
}

// Plotly's own legend takes its room from the plot. This one goes below it, and has as many rows as it needs.
function addLegend(figure, series) {
  const legend = Object.assign(document.createElement("div"), { className: "key" });
  figure.data.forEach(({ line }, place) => {
    const button = Object.assign(document.createElement("button"), { textContent: series[place].name, ariaPressed: "true" });
    button.style.setProperty("--colour", line.color);
    button.dataset.dash = line.dash;
    button.addEventListener("click", () => {
      const visible = button.ariaPressed !== "true";
      button.ariaPressed = String(visible);
      Plotly.restyle(figure, { visible }, [place]);
    });
    legend.append(button);
  });
  figure.after(legend);
}

export async function draw(figure) {
  const chart = JSON.parse(figure.querySelector("script").textContent);
  const render = () => {
    const [traces, layout] = { ranking, columns, curves, days, scatter }[chart.kind](chart, figure.clientWidth);
    const base = {
      font: { family: getComputedStyle(figure).fontFamily, size: 12, color: MUTED }, margin: { l: 8, r: 12, t: 8, b: 8 },
      showlegend: false, hovermode: "closest", dragmode: false, hoverlabel: { bgcolor: INK, bordercolor: INK, font: { color: "#fff" } },
    };
    if (layout.height) figure.style.height = `${layout.height}px`;
    return Plotly.react(figure, traces, { ...base, ...layout }, { displayModeBar: false, responsive: true, showTips: false });
  };
  if (chart.kind === "scatter") wireColouring(render);
  await render();
  if (chart.kind === "scatter") return wireReading(figure, chart);
  if (chart.series && chart.legend !== false) addLegend(figure, chart.series);
  figure.on("plotly_click", ({ points: [point] }) => {
    const target = chart.points?.[point.pointIndex].link;
    if (target) location.assign(target);
  });
}
