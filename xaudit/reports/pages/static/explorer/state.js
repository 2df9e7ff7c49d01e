// What the reader has chosen, and the parts of the page that follow it.

import { data, h, refill } from "dom.js";

export const state = {};
const followers = new Set();

export const pairing = () => data.pairings[state.pairing];
/** The samples of one predicted class or outcome, or all of them. */
export const part = () => pairing().parts[state.part];

export function set(changes) {
  Object.assign(state, changes);
  // An outer follower comes first, and drops those inside it.
  for (const follower of [...followers]) {
    if (!follower.element.isConnected) followers.delete(follower);
    else if (follower.keys.some((key) => key in changes)) refill(follower.element, follower.draw());
  }
}

/** An element that is drawn again whenever one of these keys is set. */
export function live(keys, draw) {
  const element = h("div.live");
  followers.add({ keys, draw, element });
  refill(element, draw());
  return element;
}

/** The choices to start from. Those that the last dataset and model share with these stay. */
export function opening(at) {
  const [before, now] = [pairing(), data.pairings[at]];
  const same = (list, key, index) =>
    now[list].findIndex((each) => each[key] === before?.[list][index]?.[key]);
  const metric = (index, usual) =>
    same("metrics", "label", index) < 0 ? usual : same("metrics", "label", index);
  const [across, up] = mostAtOdds(now);
  return {
    pairing: at,
    part: 0,
    metric: metric(state.metric, Math.max(0, now.parts[0].cells.findIndex(hasScore))),
    across: metric(state.across, across),
    up: metric(state.up, up),
    pair: null,
    sample: 0,
    sort: null,
    family: "",
  };
}

/** The pairs of explainers, of which one metric prefers the first and the other the second. */
export function reversals({ wins }, one, other) {
  if (!wins[one] || !wins[other]) return [];
  return wins[one].flatMap((beaten, first) =>
    beaten.filter((second) => wins[other][second].includes(first)).map((second) => [first, second]),
  );
}

const hasScore = (column) => column.some((each) => each?.[0] != null);

function mostAtOdds({ parts, agreement }) {
  const count = ([one, other]) => reversals(parts[0], one, other).length;
  return agreement.reduce(
    (most, pair) => (count(pair) > count(most) ? pair : most),
    agreement[0] ?? [0, 0],
  );
}

export const FILTERS = ["search", "roles"];

/** The explainers that pass the leaderboard's filters, each with its place in the tables. */
export function shownExplainers() {
  const passes = ({ label, role }) =>
    state.roles.includes(role) && label.toLowerCase().includes(state.search);
  return pairing()
    .explainers.map((each, at) => ({ ...each, at }))
    .filter(passes);
}

export function cell(metric, explainer) {
  const [mean, low, high, n, undefinedScores, rank, note] = part().cells[metric][explainer] ?? [];
  return { mean, low, high, n, undefinedScores, rank, note };
}

export function unpack(text) {
  return new Float32Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
}

set({ ...opening(0), search: "", roles: ["method", "adversary", "control"] });
