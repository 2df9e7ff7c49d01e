// Every explainer on every metric, as a table that sorts and filters.

import { h } from "dom.js";
import { familyOf, helpButton } from "help.js";
import { oneMetric } from "one-metric.js";
import { FILTERS, cell, live, pairing, set, shownExplainers, state } from "state.js";
import {
  ROLES,
  checkbox,
  choose,
  direction,
  heading,
  interval,
  named,
  scope,
  scoreText,
  scrolling,
  title,
  unique,
  verdictOf,
} from "widgets.js";

const [METRICS_ON_SCREEN, METRICS_ON_PAPER] = [6, 5];

export function leaderboard() {
  const about = () =>
    title(
      "Leaderboard",
      `Mean scores on ${scope()}, with 95% intervals. A dot further
    right is better, and each metric’s winner is shaded.`,
      h("span.screen", " Click a metric to sort by it."),
    );
  return [
    live(["part"], about),
    filters(),
    live(["part", "sort", "family", ...FILTERS], tables),
    oneMetric(),
  ];
}

function filters() {
  const oninput = ({ target }) => set({ search: target.value.trim().toLowerCase() });
  const role = (key) =>
    checkbox(
      `role-${key}`,
      [named({ label: key, role: key }), h("small", ROLES[key].about)],
      state.roles.includes(key),
      (isOn) =>
        set({ roles: isOn ? [...state.roles, key] : state.roles.filter((each) => each !== key) }),
    );
  const families = unique(pairing().metrics.map(({ family }) => family)).map((key) => [
    key,
    familyOf(key).name,
  ]);
  return h(
    "div.row",
    h(
      "label.field.screen",
      h("span", "Find an explainer"),
      h("input", { id: "search", type: "search", value: state.search, oninput }),
    ),
    choose("family", "Metrics", [["", "all"], ...families], state.family, (family) =>
      set({ family }),
    ),
    unique(pairing().explainers.map((each) => each.role)).map(role),
  );
}

function tables() {
  const metrics = [...pairing().metrics.keys()].filter((at) =>
    ["", pairing().metrics[at].family].includes(state.family),
  );
  const explainers = sorted(shownExplainers());
  if (!explainers.length) return h("p.empty", "No explainer passes these filters.");
  const paper = h("div.paper");
  paper.fill = () => {
    const starts = [...metrics.keys()].filter((at) => at % METRICS_ON_PAPER === 0);
    paper.replaceChildren(
      ...starts.map((start) => table(explainers, metrics.slice(start, start + METRICS_ON_PAPER))),
    );
  };
  const hint =
    metrics.length > METRICS_ON_SCREEN &&
    h("p.note", `Scroll sideways for all ${metrics.length} metrics, or choose a family of them.`);
  return [
    h(
      "div.screen",
      { id: "standings" },
      hint,
      scrolling("Leaderboard", table(explainers, metrics)),
    ),
    paper,
  ];
}

/** By rank, in which an undefined score counts as the worst. The unranked stay last either way. */
function sorted(explainers) {
  if (!state.sort) return explainers;
  const { by, way } = state.sort;
  const rank = ({ at }) => way * (cell(by, at).rank ?? way * 1e9);
  return explainers.sort((a, b) =>
    by === "name" ? way * a.label.localeCompare(b.label) : rank(a) - rank(b),
  );
}

function table(explainers, metrics) {
  const column = (at) => {
    const metric = pairing().metrics[at];
    return sortable(
      at,
      heading(metric),
      direction(metric),
      h("div.line", metric.audit && verdictOf(at), helpButton("metric", at)),
    );
  };
  const places = new Map(metrics.map((at) => [at, placing(at)]));
  const row = (explainer) =>
    h(
      "tr",
      h(
        "th",
        { scope: "row" },
        h("div.line", named(explainer), helpButton("explainer", explainer.at)),
      ),
      metrics.map((at) => score(at, explainer, places.get(at))),
    );
  return h(
    "table.standings",
    h("thead", h("tr", sortable("name", "Explainer"), metrics.map(column))),
    h("tbody", explainers.map(row)),
  );
}

function sortable(by, text, tip, ...more) {
  const way = state.sort?.by === by ? state.sort.way : 0;
  const onclick = () =>
    set({ sort: way < 0 ? null : { by, way: way ? -1 : 1 }, ...(by !== "name" && { metric: by }) });
  const order = { 1: "ascending", "-1": "descending" }[way];
  const breakable = text.split(/(?<=_)/).map((piece) => [piece, h("wbr")]);
  return h(
    "th",
    { scope: "col", "aria-sort": order },
    h("button.sort", { id: `sort-${by}`, title: tip, onclick }, breakable),
    more,
  );
}

/** Where a score lies on its column's bar, from 0 for the worst to 100 for the best. */
function placing(metric) {
  const ends = pairing().explainers.flatMap((_, at) =>
    ["mean", "low", "high"].map((key) => cell(metric, at)[key]),
  );
  const known = ends.filter(Number.isFinite);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  return (value) =>
    50 +
    pairing().metrics[metric].sign * 100 * ((value - (least + most) / 2) / (most - least || 1));
}

function score(metric, { at, role }, place) {
  const { mean, low, high, n, undefinedScores, rank, note } = cell(metric, at);
  if (mean == null)
    return h(
      "td",
      { title: note },
      h("small", note?.match(/^(skipped|failed):/)?.[1] ?? "no score"),
    );
  const [from, to] = [place(low ?? mean), place(high ?? mean)].sort((a, b) => a - b);
  return h(
    rank === 1 ? "td.first" : "td",
    { title: `Rank ${rank}, from ${n} scores. ${note ?? ""}` },
    h("div.estimate", h("b", scoreText(metric, mean)), h("small", interval(metric, low, high))),
    h(
      `div.range.${role}`,
      h("i", { style: `left: ${from}%; width: ${to - from}%` }),
      h("b", { style: `left: ${place(mean)}%` }),
    ),
    undefinedScores > 0 && h("small", `${undefinedScores} undefined`),
  );
}

// Paper cannot scroll, so it gets a few metrics at a time.
addEventListener("beforeprint", () => document.querySelector(".paper")?.fill());
addEventListener("afterprint", () => document.querySelector(".paper")?.replaceChildren());
