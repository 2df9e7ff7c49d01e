// Two explainers on two metrics, sample by sample.

import { h } from "dom.js";
import { literal, plot, titled } from "plot.js";
import { openSample, scoreOf, shownSamples } from "samples.js";
import { pairing, set, state } from "state.js";
import { byPlace, choose, named } from "widgets.js";

const MOST_LISTED = 6;

export function pairs(across, up, reversed) {
  const { explainers, samples } = pairing();
  const [first, second] = state.pair ?? reversed[0] ?? [0, Math.min(1, explainers.length - 1)];
  const describe = ([a, b]) => `${explainers[a].label} and ${explainers[b].label}`;
  if (!samples) {
    const item = ([a, b]) =>
      h(
        "li",
        `${across.label} prefers `,
        named(explainers[a]),
        `, but ${up.label} prefers `,
        named(explainers[b]),
      );
    return (
      reversed.length > 0 &&
      h("div", h("h3", "Pairs on which they disagree"), h("ul.reversals", reversed.map(item)))
    );
  }
  const at = reversed.findIndex(([a, b]) => a === first && b === second);
  const options = [[-1, reversed.length ? "choose" : "none"], ...byPlace(reversed.map(describe))];
  const names = byPlace(explainers.map(({ label }) => label));
  return h(
    "div",
    h("h3", `Sample by sample: ${describe([first, second])}`),
    h(
      "div.row.screen",
      choose("reversal", "Disputed pairs", options, at, (chosen) =>
        set({ pair: reversed[chosen] ?? null }),
      ),
      choose("first", "Or any explainer", names, first, (chosen) =>
        set({ pair: [chosen, second] }),
      ),
      choose("second", "against", names, second, (chosen) => set({ pair: [first, chosen] })),
    ),
    bySample(across, up, [first, second]),
  );
}

function bySample(across, up, pair) {
  const lead = (row, metric) =>
    pairing().metrics[metric].sign *
    (scoreOf(row, metric, pair[0]) - scoreOf(row, metric, pair[1]));
  const points = shownSamples()
    .map((each) => ({ ...each, x: lead(each.row, state.across), y: lead(each.row, state.up) }))
    .filter(({ x, y }) => Number.isFinite(x + y))
    .reverse(); // so that those with maps lie on top
  const trace = {
    x: points.map(({ x }) => x),
    y: points.map(({ y }) => y),
    mode: "markers",
    cliponaxis: false,
    marker: {
      color: points.map(({ x, y }) => (x * y < 0 ? "#882255" : "#8a94a3")),
      symbol: points.map(
        ({ x, y, exhibit }) => (x * y < 0 ? "diamond" : "circle") + (exhibit ? "" : "-open"),
      ),
      size: 8,
      opacity: 0.85,
    },
    hovertext: points.map(({ name }) => literal(name)),
    hoverinfo: "text",
  };
  const axis = (metric, key) =>
    titled(`lead on ${metric.label}`, {
      range: aroundZero(points.map((each) => each[key])),
      zerolinecolor: "#566170",
    });
  const onpoint = ({ pointIndex }) => openSample(points[pointIndex].row, pair);
  const disputed = points
    .filter(({ x, y, exhibit }) => exhibit && x * y < 0)
    .sort((a, b) => a.x * a.y - b.x * b.y);
  const link = ({ row, name }) => h("button.link", { onclick: () => openSample(row, pair) }, name);
  const [first, second] = pair.map((at) => pairing().explainers[at].label);
  return [
    plot(
      "Leads by sample",
      [trace],
      { xaxis: axis(across, "x"), yaxis: axis(up, "y") },
      { height: 320, half: true, onpoint },
    ),
    h(
      "p.note",
      `How far ${first} is ahead of ${second}. Diamonds are samples on which the metrics pick different winners.`,
      h("span.screen", " Click a point to open its sample; filled ones have maps."),
    ),
    disputed.length > 0 &&
      h(
        "p.note.screen",
        { id: "disputed" },
        "Most disputed: ",
        disputed.slice(0, MOST_LISTED).map(link),
      ),
  ];
}

function aroundZero(values) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const margin = 0.08 * (high - low) || 1;
  return [low - margin, high + margin];
}
