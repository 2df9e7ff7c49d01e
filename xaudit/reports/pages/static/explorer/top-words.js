// The words that an explainer leans on, over all texts.

import { h } from "dom.js";
import { AGAINST, FOR } from "maps.js";
import { errorBars, literal, namesDown, plot, titled } from "plot.js";
import { live, pairing, set, state } from "state.js";
import { byValue, choose, counted, title, unique } from "widgets.js";

export function topWords() {
  const about =
    "Over all texts, the words whose 95% interval is furthest from zero. Red speaks for the class, and blue against.";
  return [title("The words that count most", about), live(["wordsBy"], draw)];
}

function draw() {
  const { words } = pairing().views;
  const explainers = unique(words.map(({ explainer }) => explainer));
  const chosen = explainers.includes(state.wordsBy) ? state.wordsBy : explainers[0];
  return h(
    "div.block",
    h(
      "div.row",
      choose("words-by", "Explainer", byValue(explainers), chosen, (wordsBy) => set({ wordsBy })),
    ),
    h("div.halves", words.filter(({ explainer }) => explainer === chosen).map(list)),
  );
}

function list({ of, word, mean, ci_low: low, ci_high: high, n_texts: texts }) {
  const trace = {
    type: "bar",
    orientation: "h",
    x: mean,
    y: [...word.keys()],
    error_x: errorBars(
      mean.map((each, at) => ({ mean: each, low: low[at], high: high[at] })),
      "#1b2430",
    ),
    marker: { color: mean.map((each) => (each > 0 ? FOR : AGAINST)) },
    hovertext: word.map((each, at) => `${literal(each)}, in ${counted(texts[at], "text")}`),
    hoverinfo: "text",
  };
  const layout = { xaxis: titled("mean attribution"), yaxis: namesDown(word) };
  const figure = word.length
    ? plot(`Top words for ${of}`, [trace], layout, { height: 100 + 20 * word.length, half: true })
    : h("p.empty", "No word is clearly for or against.");
  return h("div", h("h3", `Explaining ${of}`), figure);
}
