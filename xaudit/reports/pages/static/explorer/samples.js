// One sample: its maps side by side, their curves and their scores.

import { data, h } from "dom.js";
import { marks, opacitySlider, picture, scale } from "maps.js";
import { curvesOf } from "one-metric.js";
import { curvePlot } from "plot.js";
import { FILTERS, live, pairing, part, set, shownExplainers, state, unpack } from "state.js";
import {
  checkbox,
  choose,
  counted,
  goTo,
  heading,
  named,
  number,
  plainTable,
  scoreText,
  scrolling,
  title,
  unique,
} from "widgets.js";

export function scoreOf(row, metric, explainer) {
  const { samples, metrics, explainers } = pairing();
  samples.unpacked ??= unpack(samples.scores);
  return samples.unpacked[(row * metrics.length + metric) * explainers.length + explainer];
}

/** Those of the chosen predicted class or outcome. */
export function shownSamples() {
  const { facts, exhibits } = pairing().samples;
  const all = facts.map(([name, target, label, prediction, probability, outcome], row) => ({
    finding: pairing().classes[target],
    row,
    name,
    target,
    label,
    prediction,
    probability,
    outcome,
    exhibit: exhibits[row],
  }));
  return all.filter((each) => !part().by || each[part().by] === part().value);
}

export function openSample(row, pair) {
  set({ sample: row, pair });
  goTo("samples");
}

export function samples() {
  const { facts, exhibits, total } = pairing().samples;
  const held =
    exhibits.length < total &&
    `Of ${counted(total, "sample")}, this file has the scores of ${facts.length.toLocaleString("en")} and the maps of ${exhibits.length}.`;
  return [
    title("Samples", "What each explainer made of the same input. ", held),
    live(["sample", "part", "pair", "across", "up", ...FILTERS], draw),
  ];
}

function draw() {
  const listed = shownSamples().filter(({ row, exhibit }) => exhibit || row === state.sample);
  const sample = listed.find(({ row }) => row === state.sample) ?? listed[0] ?? shownSamples()[0];
  if (!sample) return h("p.empty", "This file holds none of these samples.");
  const { exhibit } = sample;
  const games = unique(exhibit?.curves.map(([metric]) => metric) ?? []);
  const game = (at) => curvePlot(pairing().metrics[at], curvesOf(exhibit.curves, at), "");
  return [
    picker(listed.length ? listed : [sample], sample),
    h(
      "div.block",
      facts(sample),
      exhibit
        ? [tiles(sample), legend(exhibit)]
        : h("p.empty", "The maps of this sample were not kept."),
    ),
    h("div.halves", games.map(game)),
    h("details", { open: !exhibit }, h("summary", "Every score of this sample"), scores(sample)),
  ];
}

function picker(listed, sample) {
  const at = listed.indexOf(sample);
  const step = (id, text, by) =>
    h(
      "button",
      { id, onclick: () => set({ sample: listed.at((at + by) % listed.length).row }) },
      text,
    );
  const {
    classes,
    samples: { facts: all },
  } = pairing();
  const hasSeveralTargets = unique(all.map(([name]) => name)).length < all.length;
  const options = listed.map(({ row, name, target }) => [
    row,
    hasSeveralTargets ? `${name}, for ${classes[target]}` : name,
  ]);
  const outlines = document.body.classList;
  return h(
    "div.row.screen",
    choose("sample", "Sample", options, sample.row, (row) => set({ sample: row })),
    step("previous", "← Previous", -1),
    step("next", "Next →", 1),
    sample.exhibit?.image && opacitySlider(),
    sample.exhibit?.outlines?.length > 0 &&
      checkbox("outlines", "Outlines", !outlines.contains("bare"), (isOn) =>
        outlines.toggle("bare", !isOn),
      ),
  );
}

function facts({ name, target, label, prediction, probability, outcome }) {
  const { outputs, classes } = pairing();
  const chance = (isOf) => (isOf ? ` (probability ${number(probability)})` : "");
  const said =
    outputs === "value"
      ? { Output: number(probability) }
      : {
          Predicted: prediction + chance(outputs !== "multilabel"),
          Outcome: data.outcomes[outcome] ?? outcome,
          "Maps explain": classes[target] + chance(outputs === "multilabel"),
        };
  const known = Object.entries({ Sample: name, Label: label, ...said }).filter(
    ([, value]) => value != null,
  );
  return h(
    "dl.facts",
    { id: "facts" },
    known.map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );
}

function tiles({ row, name, exhibit }) {
  const { image, outlines, maps, texts, marked } = exhibit;
  const isPaired = ({ at }) => state.pair?.includes(at) ?? false;
  const score = (metric, at) =>
    h(
      "div.line",
      h("span", heading(pairing().metrics[metric])),
      h("b", scoreText(metric, scoreOf(row, metric, at))),
    );
  const tile = (explainer) =>
    h(
      isPaired(explainer) ? "figure.paired" : "figure",
      h("figcaption", named(explainer)),
      image
        ? picture(`The map of ${explainer.label}`, image, maps[explainer.at], outlines)
        : marks(pairing().features, texts, unpack(maps[explainer.at]), marked),
      h(
        "div.scores",
        unique([state.across, state.up]).map((metric) => score(metric, explainer.at)),
      ),
    );
  const explainers = shownExplainers().sort((a, b) => isPaired(b) - isPaired(a));
  const lacking = explainers.filter(({ at }) => maps[at] == null).map(({ label }) => label);
  return [
    h(
      `div.tiles.${pairing().modality}`,
      image &&
        h("figure", h("figcaption", "input"), picture(`Sample ${name}`, image, null, outlines)),
      explainers.filter(({ at }) => maps[at] != null).map(tile),
    ),
    lacking.length > 0 && h("p.note", `No map from ${lacking.join(", ")}.`),
  ];
}

function legend({ image, marked }) {
  const region = ([name, colour]) =>
    h("span.scale", h("i.key", { style: `background: ${colour}` }), name);
  return h(
    "div.row",
    scale(Boolean(image)),
    image
      ? pairing().regions.map(region)
      : marked.length > 0 && h("span.scale", h("span.marked", "underlined"), "is in the mask"),
    h("span.scale", "Each map has its own scale."),
  );
}

function scores({ row }) {
  const { metrics } = pairing();
  const line = (explainer) => [
    named(explainer),
    ...metrics.map((_, at) => scoreText(at, scoreOf(row, at, explainer.at))),
  ];
  return scrolling(
    "Scores of this sample",
    plainTable(["Explainer", ...metrics.map(heading)], shownExplainers().map(line)),
  );
}
