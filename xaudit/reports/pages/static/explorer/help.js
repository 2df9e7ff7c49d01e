// A short help on each metric and explainer, from what the run recorded of it.

import { data, h, refill } from "dom.js";
import { pairing, part } from "state.js";
import { ROLES, direction, named, number, verdictOf } from "widgets.js";

const CHECKS = {
  beats_random: ["Beats noise", "Whether the real methods score better than smooth noise."],
  reliability: [
    "Reliability",
    "Whether samples agree on the ranking of explainers: 1 if all do, 0 by chance.",
  ],
  validity: [
    "Validity",
    "Whether it ranks maps as their closeness to the known truth does, from −1 to 1.",
  ],
  setting_sensitivity: [
    "Sensitivity to settings",
    "The share of pairs of explainers that swap when a setting changes.",
  ],
  meta_consistency: [
    "Consistency",
    "Whether it ignores small disturbances and reacts to large ones, from 0 to 1.",
  ],
};

export function familyOf(key) {
  const [name, about] = data.families[key] ?? [key, ""];
  return { name, about };
}

export function helpButton(kind, at) {
  const { label } = pairing()[`${kind}s`][at];
  const onclick = () => {
    const dialog = document.querySelector("dialog");
    dialog.ariaLabel = label;
    refill(
      dialog,
      (kind === "metric" ? onMetric : onExplainer)(at),
      h("form", { method: "dialog" }, h("button", "Close")),
    );
    dialog.showModal();
  };
  return h("button.help", { onclick, "aria-label": `About ${label}` }, "?");
}

function onMetric(at) {
  const metric = pairing().metrics[at];
  const { name, about } = familyOf(metric.family);
  const checks = Object.entries(metric.audit ?? {}).filter(([, value]) => value != null);
  const check = ([key, value]) => {
    const text = typeof value === "boolean" ? (value ? "yes" : "not shown") : number(value, 2);
    return [h("dt", `${CHECKS[key][0]}: ${text}`), h("dd", CHECKS[key][1])];
  };
  return [
    h("h2", metric.label),
    h("p", metric.asks, " Here, ", h("b", direction(metric)), "."),
    metric.summary !== metric.asks && h("p.note", metric.summary),
    h("p", h("b", `${name}. `), about),
    part().verdicts[at] && h("p", verdictOf(at), " ", part().verdicts[at].reason),
    checks.length > 0 && [h("h3", "Checks on all samples"), h("dl", checks.map(check))],
  ];
}

function onExplainer(at) {
  const explainer = pairing().explainers[at];
  return [
    h("h2", named(explainer)),
    h("p", `${explainer.role}: ${ROLES[explainer.role].about}.`),
    h("p", explainer.summary),
  ];
}
