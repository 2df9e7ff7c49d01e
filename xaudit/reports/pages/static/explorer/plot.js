// Plots, drawn when they near the screen and again for the printer.

import { h } from "dom.js";
import { pairing, unpack } from "state.js";
import { ROLES } from "widgets.js";

const PAPER_WIDTH = 690;
const plots = new Map();
let isPrinting = false;

/** Plotly reads tags and entities in its texts, and TeX between dollar signs. */
export const literal = (text) =>
  String(text).replace(/[&<>$]/g, (sign) => `&#${sign.charCodeAt(0)};`);
export const short = (text, most = 28) =>
  literal([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

/** An axis of names, of which the first is on top. Plotly would take some names for numbers or dates. */
export const namesDown = (names) => ({
  ...namesAcross(names),
  range: [names.length - 0.4, -0.6],
  showgrid: false,
});
export const namesAcross = (names) => ({
  tickvals: [...names.keys()],
  ticktext: names.map((name) => short(name)),
  zeroline: false,
});
export const titled = (text, more) => ({
  title: { text: literal(text), standoff: 8, font: { size: 12 } },
  ...more,
});

export function errorBars(points, color) {
  const reach = (key) =>
    points.map((each) => (each[key] == null ? 0 : Math.abs(each[key] - each.mean)));
  return {
    array: reach("high"),
    arrayminus: reach("low"),
    symmetric: false,
    width: 0,
    thickness: 1.5,
    color,
  };
}

/** `traces` and `layout` are Plotly's; the first may be a function of the width. A `half` plot shares its row on paper. */
export function plot(name, traces, layout, { height = 380, half = false, onpoint } = {}) {
  const element = h("div.plot", {
    role: "group",
    "aria-label": name,
    style: `height: ${height}px`,
  });
  plots.set(element, { name, traces, layout, height, half, onpoint });
  nearing.observe(element);
  return element;
}

/** The removal curves of one game, from pairs of an explainer and its packed points. */
export function curvePlot(metric, curves, response) {
  const traces = curves.map(([{ label, role, colour, at }, packed]) => {
    const points = Array.from(unpack(packed));
    const repeats = pairing().explainers.findIndex((each) => each.colour === colour) < at;
    return {
      x: points.map((_, step) => step / (points.length - 1)),
      y: points,
      mode: "lines",
      name: short(label, 22),
      hovertext: literal(label),
      hoverinfo: "text+y",
      line: {
        color: colour,
        dash: repeats ? "dashdot" : ROLES[role].dash,
        width: role === "control" ? 1.2 : 2,
      },
    };
  });
  const of = pairing().outputs === "value" ? "output" : "probability";
  const axes = {
    xaxis: titled(`${metric.label}: share of features moved`),
    yaxis: titled(`${response}${of}`),
  };
  const layout = { ...axes, showlegend: true, legend: { font: { size: 10 }, tracegroupgap: 0 } };
  return plot(`Curves of ${metric.label}`, traces, layout, {
    height: Math.max(380, 90 + 20 * curves.length),
    half: true,
  });
}

function draw(element, width) {
  const spec = plots.get(element);
  if (!spec || !width || spec.width === width) return;
  // Starting Plotly takes longer than all the rest of the page, so it waits for the first plot.
  if (!window.Plotly)
    document.head.append(h("script", document.getElementById("library").textContent));
  const { name, traces, layout, height, onpoint } = spec;
  const axis = (own) => ({
    automargin: true,
    ticks: "",
    gridcolor: "#edf0f3",
    zerolinecolor: "#b9c0cb",
    ...own,
  });
  const narrow = width < 450 && {
    legend: { orientation: "h", yref: "container", y: 0, font: { size: 9 } },
  };
  const whole = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: "#1b2430" },
    margin: { l: 10, r: 10, t: 30, b: 10 },
    modebar: { bgcolor: "white", color: "#7b8594", activecolor: "#0068a3" },
    hovermode: "closest",
    showlegend: false,
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger must still scroll
    ...structuredClone({
      ...layout,
      ...narrow,
      xaxis: axis(layout.xaxis),
      yaxis: axis(layout.yaxis),
    }),
    width,
    height,
  };
  const filename = name.replace(/[^\p{L}\p{N}]+/gu, "-");
  const svg = {
    name: "Download plot as an SVG",
    icon: Plotly.Icons.disk,
    click: () => Plotly.downloadImage(element, { format: "svg", filename }),
  };
  Plotly.react(element, typeof traces === "function" ? traces(width) : traces, whole, {
    // Named one by one, since Plotly's own set has a button that uploads the data.
    modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage", svg]],
    displayModeBar: true,
    displaylogo: false,
    toImageButtonOptions: { filename, scale: 3 },
  });
  if (onpoint && !spec.width) element.on("plotly_click", ({ points }) => onpoint(points[0]));
  spec.width = width;
}

function forgetRemoved() {
  for (const [element, { width }] of plots) {
    if (element.isConnected) continue;
    plots.delete(element);
    for (const observer of [nearing, resizing]) observer.unobserve(element);
    if (width) Plotly.purge(element);
  }
}

const resizing = new ResizeObserver((entries) => {
  if (!isPrinting) for (const { target } of entries) draw(target, target.clientWidth);
});
const nearing = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) resizing.observe(target);
    forgetRemoved();
  },
  { rootMargin: "400px" },
);

addEventListener("beforeprint", () => {
  isPrinting = true;
  forgetRemoved();
  for (const [element, { half }] of plots) draw(element, PAPER_WIDTH / (half ? 2 : 1));
});
addEventListener("afterprint", () => {
  isPrinting = false;
  for (const element of plots.keys()) draw(element, element.clientWidth);
});
