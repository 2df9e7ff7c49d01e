// One column of the leaderboard as a plot, and its mean curves if it is a game.

import { h } from "dom.js";
import { curvePlot, errorBars, literal, namesDown, plot, titled } from "plot.js";
import { FILTERS, cell, live, pairing, part, set, shownExplainers, state } from "state.js";
import { ROLES, choose, direction, interval, metricOptions, scoreText } from "widgets.js";

export const oneMetric = () => live(["metric", "part", ...FILTERS], draw);

function draw() {
  const metric = pairing().metrics[state.metric];
  const scored = shownExplainers()
    .map((each) => ({ ...each, ...cell(state.metric, each.at) }))
    .filter(({ mean }) => mean != null)
    .sort((a, b) => a.rank - b.rank);
  const curves = curvesOf(part().curves, state.metric);
  return h(
    "div.block",
    h(
      "div.row",
      choose("metric", "Plot a metric", metricOptions(), state.metric, (at) => set({ metric: at })),
      h("p.note", metric.asks),
    ),
    h(
      "div.halves",
      intervals(metric, scored),
      curves.length > 0 && curvePlot(metric, curves, "mean "),
    ),
  );
}

/** From triples of a metric, an explainer and its packed points. */
export function curvesOf(all, metric) {
  return shownExplainers().flatMap((explainer) =>
    all
      .filter(([own, at]) => own === metric && at === explainer.at)
      .map(([, , points]) => [explainer, points]),
  );
}

function intervals(metric, scored) {
  if (!scored.length) return h("p.empty", `No score to plot. ${cell(state.metric, 0).note ?? ""}`);
  const traces = Object.entries(ROLES).map(([role, { colour, symbol }]) => {
    const own = scored.filter((each) => each.role === role);
    return {
      x: own.map(({ mean }) => mean),
      y: own.map((each) => scored.indexOf(each)),
      error_x: errorBars(own, colour),
      mode: "markers",
      marker: { color: colour, symbol, size: 9 },
      hovertext: own.map(
        ({ label, mean, low, high }) =>
          `${literal(label)}, ${role}<br><b>${scoreText(state.metric, mean)}</b> ${interval(state.metric, low, high)}`,
      ),
      hoverinfo: "text",
    };
  });
  const layout = {
    xaxis: titled(`${metric.label} (${direction(metric)})`),
    yaxis: namesDown(scored.map(({ label }) => label)),
  };
  return plot(`Leaderboard of ${metric.label}`, traces, layout, {
    height: Math.max(380, 90 + 20 * scored.length),
    half: true,
  });
}
