// Two metrics against each other: over all explainers, and for two of them sample by sample.

import { pairs } from "by-sample.js";
import { h } from "dom.js";
import { heatMap } from "heat-map.js";
import { labelSides } from "labels.js";
import { errorBars, literal, plot, short, titled } from "plot.js";
import {
  FILTERS,
  cell,
  live,
  pairing,
  part,
  reversals,
  set,
  shownExplainers,
  state,
} from "state.js";
import {
  ROLES,
  choose,
  counted,
  direction,
  metricOptions,
  number,
  scope,
  scoreText,
  title,
} from "widgets.js";

export function compare() {
  return [
    title(
      "Where two metrics disagree",
      "If metrics measured the same thing, they would put the explainers in the same order.",
    ),
    live(["across", "up", "part", ...FILTERS], twoMetrics),
    pairing().metrics.length > 2 && heatMap(),
  ];
}

function twoMetrics() {
  const [across, up] = [state.across, state.up].map((at) => pairing().metrics[at]);
  const pick = (key, label) =>
    choose(key, label, metricOptions(), state[key], (at) => set({ [key]: at, pair: null }));
  const shown = shownExplainers().map(({ at }) => at);
  const reversed = reversals(part(), state.across, state.up).filter((pair) =>
    pair.every((at) => shown.includes(at)),
  );
  // Decoys come last in the list of explainers, and a reversal matters most among real methods.
  reversed.sort((a, b) => Math.max(...a) - Math.max(...b));
  return [
    h("div.row.screen", pick("across", "First metric"), pick("up", "Second metric")),
    h(
      "div.block",
      h(
        "p",
        { id: "agreement" },
        correlation(across, up),
        " ",
        tested(across, up, reversed.length),
      ),
      h(
        "div.halves",
        means(across, up),
        live(["pair"], () => pairs(across, up, reversed)),
      ),
    ),
  ];
}

function correlation(across, up) {
  const [, , value, low, high] =
    pairing().agreement.find((pair) => isChosen(pair[0], pair[1])) ?? [];
  if (value == null) return `${across.label} and ${up.label} have no correlation to show.`;
  const range = low == null ? "" : ` (${number(low, 2)} to ${number(high, 2)})`;
  return [
    `Over all samples, ${across.label} and ${up.label} have a rank correlation of `,
    h("b", number(value, 2)),
    `${range}, where 1 is the same order and −1 the opposite.`,
  ];
}

const isChosen = (a, b) =>
  (a === state.across && b === state.up) || (b === state.across && a === state.up);

function tested(across, up, count) {
  if (!across.audit || !up.audit) return "Ratings take no part in the tests of pairs.";
  return `On the ${scope()}, they significantly disagree on ${count ? counted(count, "pair") : "no pair"} of explainers.`;
}

function means(across, up) {
  const points = shownExplainers()
    .map((each) => ({ ...each, x: cell(state.across, each.at), y: cell(state.up, each.at) }))
    .filter(({ x, y }) => x.mean != null && y.mean != null);
  const oriented = points.map(({ x, y, label }) => ({
    x: across.sign * x.mean,
    y: up.sign * y.mean,
    letters: Math.min(label.length, 22),
  }));
  const traces = (width) => {
    const sides = labelSides(oriented, width - 110, 330);
    return Object.entries(ROLES).map((role) =>
      trace(role, new Map(points.map((each, at) => [each, sides[at]]))),
    );
  };
  const trace = ([role, { colour, symbol }], sides) => {
    const own = points.filter((each) => each.role === role);
    return {
      x: own.map(({ x }) => x.mean),
      y: own.map(({ y }) => y.mean),
      error_x: errorBars(
        own.map(({ x }) => x),
        `${colour}44`,
      ),
      error_y: errorBars(
        own.map(({ y }) => y),
        `${colour}44`,
      ),
      mode: "markers+text",
      name: role,
      marker: { color: colour, symbol, size: 9 },
      text: own.map((each) => (sides.get(each) ? short(each.label, 22) : "")),
      textposition: own.map((each) => sides.get(each) ?? "top center"),
      textfont: { color: colour, size: 10 },
      cliponaxis: false,
      hovertext: own.map(
        ({ label, x, y }) =>
          `${literal(label)}<br>${scoreText(state.across, x.mean)}, ${scoreText(state.up, y.mean)}`,
      ),
      hoverinfo: "text",
    };
  };
  const axis = (metric) =>
    titled(`${metric.label} (${direction(metric)})`, {
      autorange: metric.sign > 0 || "reversed",
      zeroline: false,
    });
  const layout = {
    xaxis: axis(across),
    yaxis: axis(up),
    showlegend: true,
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
  };
  return h(
    "div",
    h("h3", "Means: better is up and to the right"),
    plot(`${across.label} against ${up.label}`, traces, layout, { height: 470, half: true }),
  );
}
