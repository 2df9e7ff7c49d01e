// The report, section by section.

import { compare } from "compare.js";
import { data, h, refill } from "dom.js";
import { findings } from "findings.js";
import { leaderboard } from "leaderboard.js";
import { methods } from "methods.js";
import { samples } from "samples.js";
import { live, pairing } from "state.js";
import { toolbar } from "toolbar.js";
import { tableViews } from "table-views.js";
import { topWords } from "top-words.js";

function sections() {
  const { words, ...ofTables } = pairing().views;
  return [
    ["findings", "Findings", findings],
    ["leaderboard", "Leaderboard", leaderboard],
    pairing().metrics.length > 1 && ["compare", "Two metrics", compare],
    data.withSamples && ["samples", "Samples", samples],
    Object.keys(ofTables).length > 0 && ["views", "Features", tableViews],
    words && ["words", "Words", topWords],
    ["methods", "Methods", methods],
  ].filter(Boolean);
}

const section = ([id, name, draw]) =>
  h("section", { id, tabindex: -1, "aria-label": name }, draw());

refill(
  document.querySelector("header"),
  live(["pairing"], () => toolbar(sections())),
);
refill(
  document.querySelector("main"),
  live(["pairing"], () => sections().map(section)),
);
