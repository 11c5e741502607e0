// The colours, labels and axes that all charts share.

const COLOURS = [
  "#2458d6", "#e07b1a", "#16946b", "#a348c9", "#d23c5a", "#1799b8", "#8a6d1f", "#56627a",
  "#f48fc1", "#9acd32", "#111111", "#ecc800", "#8fb8ff", "#6b0f2b", "#5ee0c8", "#b5b5b5",
];
export const DASHES = ["solid", "dash", "dot", "dashdot"];
export const INK = "#182033";
export const MUTED = "#626d83";
export const GRID = "#e9ecf2";
export const PALE = "#a9bff2";
const GOLDEN_ANGLE = 137.5; // degrees of hue, by which no two colours coincide

export const colour = (place) => COLOURS[place] ?? `hsl(${Math.round(place * GOLDEN_ANGLE) % 360}, 60%, ${place % 2 ? 30 : 55}%)`;

// Plotly reads a subset of HTML in labels, links included.
export const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// Breaks a label into lines, between words where it can. Nothing is cut, since variants may differ only at the end.
export const wrap = (text, most) => text.match(new RegExp(`\\S.{0,${most - 1}}(?=\\s|$)|\\S{${most}}`, "gu")).map(plain);

export const axis = (title, more) => ({
  title: { text: title ?? "", standoff: 10 }, gridcolor: GRID, zeroline: false, ticklabelstandoff: 5,
  automargin: true, fixedrange: true, ...more,
});
