// What the run found, and a verdict for each metric.

import { data, h } from "dom.js";
import { familyOf, helpButton } from "help.js";
import { live, pairing, part } from "state.js";
import { counted, percent, scope, unique, verdictOf } from "widgets.js";

const isCrowded = () => part().verdicts.length > 8;

export function findings() {
  const {
    dataset,
    model,
    accuracy,
    parts,
    headline,
    summary,
    ratings,
    findings: details,
  } = pairing();
  const facts = [
    dataset,
    model,
    counted(parts[0].samples, "sample"),
    accuracy != null && `accuracy ${percent(accuracy)}`,
  ];
  const all = [...details, ...data.skipped.map((each) => `Skipped ${each}.`)];
  const [introduction, ...results] = summary;
  return h(
    isCrowded() ? "div.opening.crowded" : "div.opening",
    h(
      "div.account",
      h(
        "div",
        h("p.facts", facts.filter(Boolean).join(" · ")),
        h("h1", headline),
        h("p.lead", introduction),
      ),
      h(
        "ul.results",
        [...results, ...ratings].map((each) => h("li", each)),
      ),
      h(
        "p.notice",
        data.withSamples
          ? "This file embeds samples of the data, and their names. Share it only with those who may see them, or make one without: xaudit report RUN --no-samples."
          : "This file holds no samples: no image, row, text or file name.",
      ),
    ),
    h("div.card", live(["part"], verdicts)),
    h(
      "details.printed",
      h("summary", `All ${all.length} findings, with their numbers`),
      h(
        "ul",
        all.map((each) => h("li", each)),
      ),
    ),
  );
}

function verdicts() {
  const metrics = part().verdicts.map((found, at) => ({ ...pairing().metrics[at], ...found, at }));
  const inFull = ({ label, asks, reason, at }) =>
    h(
      "div.ruling",
      h("div.line", h("b", label), helpButton("metric", at), verdictOf(at)),
      h("div", asks),
      h("small", reason),
    );
  const inBrief = ({ label, at }) =>
    h("div.line", h("span", label), helpButton("metric", at), verdictOf(at));
  const family = (key) =>
    h(
      "div.family",
      h("h3", familyOf(key).name),
      h("small", familyOf(key).about),
      metrics.filter((each) => each.family === key).map(inBrief),
    );
  return [
    h("h2", "Can each metric be fooled?"),
    part().by && h("p.note", `On the ${scope()}.`),
    isCrowded()
      ? h("div.families", unique(metrics.map((each) => each.family)).map(family))
      : metrics.map(inFull),
  ];
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () =>
  document.querySelectorAll("details.printed").forEach((each) => (each.open = true)),
);
