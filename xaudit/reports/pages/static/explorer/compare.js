// Two metrics against each other: over all explainers, and for two of them sample by sample.

import { h } from "dom.js";
import { errorBars, literal, namesAcross, namesDown, plot, short, titled } from "plot.js";
import { openSample, scoreOf, shownSamples } from "samples.js";
import { FILTERS, cell, live, pairing, part, reversals, set, shownExplainers, state } from "state.js";
import { ROLES, byPlace, choose, counted, direction, interval, metricOptions, named, number, scope, title } from "widgets.js";

const MOST_LISTED = 6;
const MOST_WITH_NUMBERS = 10;

export function compare() {
  return [
    title("Where two metrics disagree", "If metrics measured the same thing, they would put the explainers in the same order."),
    live(["across", "up", "part", ...FILTERS], twoMetrics),
    pairing().metrics.length > 2 && heatMap(),
  ];
}

function twoMetrics() {
  const [across, up] = [state.across, state.up].map((at) => pairing().metrics[at]);
  const pick = (key, label) => choose(key, label, metricOptions(), state[key], (at) => set({ [key]: at, pair: null }));
  const shown = shownExplainers().map(({ at }) => at);
  const reversed = reversals(part(), state.across, state.up).filter((pair) => pair.every((at) => shown.includes(at)));
  // Decoys come last in the list of explainers, and a reversal matters most among real methods.
  reversed.sort((a, b) => Math.max(...a) - Math.max(...b));
  return [
    h("div.row.screen", pick("across", "First metric"), pick("up", "Second metric")),
    h("div.block", h("p", { id: "agreement" }, correlation(across, up), " ", tested(across, up, reversed.length)),
      h("div.halves", means(across, up), live(["pair"], () => pairs(across, up, reversed)))),
  ];
}

function correlation(across, up) {
  const [, , value, low, high] = pairing().agreement.find((pair) => isChosen(pair[0], pair[1])) ?? [];
  if (value == null) return `${across.label} and ${up.label} have no correlation to show.`;
  const range = low == null ? "" : ` (${interval(low, high, 2)})`;
  return [`Over all samples, ${across.label} and ${up.label} have a rank correlation of `, h("b", number(value, 2)), `${range}, where 1 is the same order and −1 the opposite.`];
}

const isChosen = (a, b) => (a === state.across && b === state.up) || (b === state.across && a === state.up);

function tested(across, up, count) {
  if (!across.audit || !up.audit) return "Ratings take no part in the tests of pairs.";
  return `On the ${scope()}, they significantly disagree on ${count ? counted(count, "pair") : "no pair"} of explainers.`;
}

function means(across, up) {
  const points = shownExplainers()
    .map((each) => ({ ...each, x: cell(state.across, each.at), y: cell(state.up, each.at) }))
    .filter(({ x, y }) => x.mean != null && y.mean != null);
  const sides = labelSides(points, across.sign);
  const traces = Object.entries(ROLES).map(([role, { colour, symbol }]) => {
    const own = points.filter((each) => each.role === role);
    return {
      x: own.map(({ x }) => x.mean),
      y: own.map(({ y }) => y.mean),
      error_x: errorBars(own.map(({ x }) => x), `${colour}44`),
      error_y: errorBars(own.map(({ y }) => y), `${colour}44`),
      mode: "markers+text",
      name: role,
      marker: { color: colour, symbol, size: 9 },
      text: own.map((each) => (sides.get(each) ? short(each.label, 22) : "")),
      textposition: own.map((each) => sides.get(each) ?? "top center"),
      textfont: { color: colour, size: 10 },
      cliponaxis: false,
      hovertext: own.map(({ label, x, y }) => `${literal(label)}<br>${number(x.mean)}, ${number(y.mean)}`),
      hoverinfo: "text",
    };
  });
  const axis = (metric) => titled(`${metric.label} (${direction(metric)})`, { autorange: metric.sign > 0 || "reversed", zeroline: false });
  const layout = { xaxis: axis(across), yaxis: axis(up), showlegend: true, legend: { orientation: "h", y: 1, yanchor: "bottom" } };
  return h("div", h("h3", "Means: better is up and to the right"), plot(`${across.label} against ${up.label}`, traces, layout, { height: 470, half: true }));
}

/** Names point inwards, above their point or else below it. One with no free side is left to its tip. */
function labelSides(points, sign) {
  const share = (key) => {
    const all = points.map((each) => each[key].mean);
    return (point) => (point[key].mean - Math.min(...all)) / (Math.max(...all) - Math.min(...all) || 1);
  };
  const [x, y, upward] = [share("x"), share("y"), pairing().metrics[state.up].sign];
  const [sides, taken] = [new Map(), []];
  for (const point of points) {
    const [from, width] = [sign > 0 ? x(point) : 1 - x(point), 0.013 * Math.min(point.label.length, 22)];
    const [side, left] = from > 0.6 ? ["left", from - width] : ["right", from];
    const boxes = Object.entries({ top: 0.03, bottom: -0.03, middle: 0 }).map(([level, lift]) => ({ level, left, width, y: y(point) + upward * lift }));
    const free = boxes.find((a) => taken.every((b) => Math.abs(a.y - b.y) > 0.029 || a.left > b.left + b.width || b.left > a.left + a.width));
    if (free) sides.set(point, `${free.level} ${side}`), taken.push(free);
  }
  return sides;
}

function pairs(across, up, reversed) {
  const { explainers, samples } = pairing();
  const [first, second] = state.pair ?? reversed[0] ?? [0, Math.min(1, explainers.length - 1)];
  const describe = ([a, b]) => `${explainers[a].label} and ${explainers[b].label}`;
  if (!samples) {
    const item = ([a, b]) => h("li", `${across.label} prefers `, named(explainers[a]), `, but ${up.label} prefers `, named(explainers[b]));
    return reversed.length > 0 && h("div", h("h3", "Pairs on which they disagree"), h("ul.reversals", reversed.map(item)));
  }
  const at = reversed.findIndex(([a, b]) => a === first && b === second);
  const options = [[-1, reversed.length ? "choose" : "none"], ...byPlace(reversed.map(describe))];
  const names = byPlace(explainers.map(({ label }) => label));
  return h(
    "div",
    h("h3", `Sample by sample: ${describe([first, second])}`),
    h(
      "div.row.screen",
      choose("reversal", "Disputed pairs", options, at, (chosen) => set({ pair: reversed[chosen] ?? null })),
      choose("first", "Or any explainer", names, first, (chosen) => set({ pair: [chosen, second] })),
      choose("second", "against", names, second, (chosen) => set({ pair: [first, chosen] })),
    ),
    bySample(across, up, [first, second]),
  );
}

function bySample(across, up, pair) {
  const lead = (row, metric) => pairing().metrics[metric].sign * (scoreOf(row, metric, pair[0]) - scoreOf(row, metric, pair[1]));
  const points = shownSamples()
    .map((each) => ({ ...each, x: lead(each.row, state.across), y: lead(each.row, state.up) }))
    .filter(({ x, y }) => Number.isFinite(x + y));
  const trace = {
    x: points.map(({ x }) => x),
    y: points.map(({ y }) => y),
    mode: "markers",
    marker: {
      color: points.map(({ x, y }) => (x * y < 0 ? "#882255" : "#8a94a3")),
      symbol: points.map(({ x, y, exhibit }) => (x * y < 0 ? "diamond" : "circle") + (exhibit ? "" : "-open")),
      size: 8,
      opacity: 0.85,
    },
    hovertext: points.map(({ name }) => literal(name)),
    hoverinfo: "text",
  };
  const axis = (metric) => titled(`lead on ${metric.label}`, { rangemode: "tozero", zerolinecolor: "#566170" });
  const onpoint = ({ pointIndex }) => openSample(points[pointIndex].row, pair);
  const disputed = points.filter(({ x, y, exhibit }) => exhibit && x * y < 0).sort((a, b) => a.x * a.y - b.x * b.y);
  const link = ({ row, name }) => h("button.link", { onclick: () => openSample(row, pair) }, name);
  const [first, second] = pair.map((at) => pairing().explainers[at].label);
  return [
    plot("Leads by sample", [trace], { xaxis: axis(across), yaxis: axis(up) }, { height: 320, half: true, onpoint }),
    h("p.note", `How far ${first} is ahead of ${second}. Diamonds are samples on which the metrics pick different winners.`,
      h("span.screen", " Click a point to open its sample; filled ones have maps.")),
    disputed.length > 0 && h("p.note.screen", { id: "disputed" }, "Most disputed: ", disputed.slice(0, MOST_LISTED).map(link)),
  ];
}

function heatMap() {
  const labels = pairing().metrics.map(({ label }) => label);
  const z = labels.map(() => labels.map(() => null));
  for (const [a, b, value] of pairing().agreement) z[a][b] = z[b][a] = value;
  const isRoomy = labels.length <= MOST_WITH_NUMBERS;
  const trace = {
    type: "heatmap",
    z,
    zmin: -1,
    zmax: 1,
    colorscale: [[0, "#b35806"], [0.5, "#f7f7f7"], [1, "#2166ac"]],
    colorbar: { thickness: 10, outlinewidth: 0, tickvals: [-1, 0, 1], ticktext: ["opposite", "unrelated", "alike"] },
    text: z.map((row) => row.map((value) => (value == null ? "" : number(value, 2)))),
    texttemplate: isRoomy ? "%{text}" : "",
    hovertext: z.map((row, a) => row.map((value, b) => `${literal(labels[a])} and ${literal(labels[b])}: ${number(value, 2)}`)),
    hoverinfo: "text",
    hoverongaps: false,
    xgap: 2,
    ygap: 2,
  };
  const layout = { xaxis: { ...namesAcross(labels), showgrid: false }, yaxis: namesDown(labels) };
  const onpoint = ({ x, y }) => {
    set({ across: x, up: y, pair: null });
    document.getElementById("compare").scrollIntoView();
  };
  const height = 150 + labels.length * (isRoomy ? 36 : 17);
  return h(
    `div.block.${isRoomy ? "narrow" : ""}`,
    h("h3", "How alike every two metrics rank the explainers, over all samples"),
    plot("Agreement between metrics", [trace], layout, { height, onpoint }),
  );
}
