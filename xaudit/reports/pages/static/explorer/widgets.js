// Small pieces that several sections use.

import { h } from "dom.js";
import { pairing, part } from "state.js";

// Colours that colour-blind readers tell apart. Symbols and dashes say the same in grey print.
export const ROLES = {
  method: { colour: "#0072b2", symbol: "circle", dash: "solid", about: "a real explainer" },
  adversary: {
    colour: "#c45400",
    symbol: "diamond",
    dash: "dash",
    about: "a decoy built to score well",
  },
  control: { colour: "#6b6b6b", symbol: "square", dash: "dot", about: "a decoy such as noise" },
};

export function number(value, digits = 3) {
  if (!Number.isFinite(value)) return "–";
  const isExtreme = Math.abs(value) >= 1e5 || (digits > 5 && value !== 0);
  const text = isExtreme
    ? value.toExponential(2)
    : value.toFixed(Math.abs(value) >= 100 || digits > 5 ? 0 : digits);
  return text.replace(/^-(?=[0.]+$)/, "").replaceAll("-", "−");
}

/** With more digits than three only if all the metric's means are small. */
export function scoreText(metric, value) {
  const largest = Math.max(...part().cells[metric].map((each) => Math.abs(each?.[0] ?? 0)));
  return number(value, largest ? Math.max(3, 1 - Math.floor(Math.log10(largest))) : 3);
}

export const interval = (metric, low, high) =>
  low == null ? "" : `${scoreText(metric, low)} to ${scoreText(metric, high)}`;
export const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const arrow = ({ sign }) => (sign > 0 ? "↑" : "↓");
export const heading = (metric) => `${metric.label}\u00a0${arrow(metric)}`;
export const direction = ({ sign }) => `${sign > 0 ? "higher" : "lower"} is better`;
export const unique = (values) => [...new Set(values)];

export function scope() {
  const { by, name, samples } = part();
  return by ? `${counted(samples, "sample")} whose ${by} is ${name}` : counted(samples, "sample");
}

export const title = (text, ...about) => h("div.title", h("h2", text), h("p.note", about));
export const named = ({ label, role }) => h(`span.explainer.${role}`, { title: role }, label);

export function verdictOf(metric) {
  const { verdict, reason } = part().verdicts[metric] ?? {};
  return h(`span.verdict.${verdict ?? "none"}`, { title: reason }, verdict ?? "no verdict");
}

/** `options` are pairs of a value and its text. */
export function choose(id, label, options, chosen, onchoice) {
  const onchange = ({ target }) => onchoice(options[target.selectedIndex][0]);
  const items = options.map(([value, text]) => h("option", { selected: value === chosen }, text));
  return h(
    "label.field",
    h("span", label),
    h("select", { id, onchange, disabled: options.length < 2 }, items),
  );
}

export const byPlace = (texts) => texts.map((text, at) => [at, text]);
export const byValue = (texts) => texts.map((text) => [text, text]);
export const metricOptions = () => byPlace(pairing().metrics.map(({ label }) => label));

export function checkbox(id, label, checked, onchoice) {
  const onchange = ({ target }) => onchoice(target.checked);
  return h("label.inline", h("input", { id, type: "checkbox", checked, onchange }), label);
}

/** A table that may be wider than the screen, and that the keyboard can scroll. */
export const scrolling = (label, table) =>
  h("div.scrolling", { tabindex: 0, role: "region", "aria-label": label }, table);

export function plainTable(head, rows) {
  const row = ([first, ...rest]) =>
    h(
      "tr",
      h("th", { scope: "row" }, first),
      rest.map((each) => h("td", each)),
    );
  return h(
    "table.plain",
    h(
      "thead",
      h(
        "tr",
        head.map((each) => h("th", each)),
      ),
    ),
    h("tbody", rows.map(row)),
  );
}

export function goTo(id) {
  const element = document.getElementById(id);
  element.focus({ preventScroll: true });
  element.scrollIntoView();
}
