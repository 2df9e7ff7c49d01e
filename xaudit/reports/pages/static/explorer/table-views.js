// The four views of a table's model, as tabs.

import { h } from "dom.js";
import { literal, namesAcross, namesDown, plot, titled } from "plot.js";
import { live, pairing, set, state, unpack } from "state.js";
import { modelChoice } from "toolbar.js";
import { byValue, choose, counted, number, percent, plainTable, scrolling, title, unique } from "widgets.js";

const [OWN, OTHER] = ["#d55e00", "#0072b2"];
const COLOURS = ["#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#332288", "#999933"];
const VIEWS = {
  reliance: ["Model reliance", "Which features does the model need? Each bar is how much more it errs when that feature is swapped among rows.", reliance],
  ice: ["What if (ICE)", "How would the answer change with one feature? Each thin line is one row, with its other features held still.", ice],
  counterfactuals: ["Counterfactuals", "What is the nearest value of one feature that would change this row’s predicted class?", counterfactuals],
  rules: ["Rules", "Which simple rules mimic the model? A row is given the class if any one of its rules applies.", rules],
};

export function tableViews() {
  return [title("What the model does with each feature", "Whatever their predicted class or outcome, on all rows."), live(["tab"], tabs)];
}

function tabs() {
  const keys = Object.keys(VIEWS).filter((key) => key in pairing().views);
  const chosen = keys.includes(state.tab) ? state.tab : keys[0];
  const onkeydown = ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    set({ tab: keys.at((keys.indexOf(chosen) + step) % keys.length) });
    document.getElementById(`tab-${state.tab}`).focus();
  };
  const tab = (key) => {
    const marks = { "aria-selected": String(key === chosen), "aria-controls": key, tabindex: key === chosen ? 0 : -1 };
    return h("button", { id: `tab-${key}`, role: "tab", ...marks, onclick: () => set({ tab: key }) }, VIEWS[key][0]);
  };
  const panel = (key) => {
    const [name, about, draw] = VIEWS[key];
    const content = live(["feature", "row", "of"], () => draw(pairing().views[key], key));
    return h(`div.block.${key === chosen ? "" : "folded"}`, { id: key, role: "tabpanel", "aria-label": name }, h("h3.paper", name), h("p", about), content);
  };
  return [h("div.tabs.screen", { role: "tablist", onkeydown }, keys.map(tab)), keys.map(panel)];
}

/** The views share the reader's feature, row and class, as far as each has them. */
function pickers(view, offered) {
  const labels = { feature: "Feature", row: "Row", of: "Class" };
  const chosen = {};
  const fields = Object.entries(offered).map(([key, values]) => {
    chosen[key] = values.includes(state[key]) ? state[key] : values[0];
    return choose(`${view}-${key}`, labels[key], byValue(values), chosen[key], (value) => set({ [key]: value }));
  });
  return { ...chosen, controls: h("div.row", modelChoice(`${view}-model`), fields) };
}

function reliance({ feature, reliance: rises, standard_error: errors }, view) {
  const trace = {
    type: "bar",
    orientation: "h",
    x: rises,
    y: [...feature.keys()],
    error_x: { array: errors, width: 0, color: "#1b2430" },
    marker: { color: OTHER },
    hovertext: feature.map((name, at) => `${literal(name)}: ${number(rises[at])}`),
    hoverinfo: "text",
  };
  const layout = { xaxis: titled("rise in error, ± one standard error"), yaxis: namesDown(feature) };
  const height = 110 + feature.length * (feature.length > 20 ? 15 : 26);
  return [pickers(view, {}).controls, plot("Model reliance", [trace], layout, { height })];
}

function ice({ features, rows, panels }, view) {
  const { classes, outputs } = pairing();
  const drawn = unique(panels.map(({ of }) => of));
  const isBinary = classes.length === 2 && outputs !== "multilabel";
  const offered = { feature: features, row: rows.map(({ sample }) => sample), of: isBinary ? unique([...drawn, ...classes]) : drawn };
  const { feature, row, of, controls } = pickers(view, offered);
  const panel = panels.find((each) => each.feature === feature && (isBinary || each.of === of));
  const turned = (values) => Array.from(values, (value) => (panel.of === of ? value : 1 - value));
  const [x, all] = [panel.categories ? [...panel.x.keys()] : panel.x, unpack(panel.lines)];
  const lineOf = (at) => turned(all.subarray(at * x.length, (at + 1) * x.length));

  const kinds = rows.map(({ label, prediction }) => (outputs === "value" ? "rows" : label == null ? `predicted ${prediction}` : `label ${label}`));
  const bundles = unique(kinds).sort().map((kind, place) => {
    const own = [...rows.keys()].filter((at) => kinds[at] === kind);
    return {
      x: own.flatMap(() => [...x, null]),
      y: own.flatMap((at) => [...lineOf(at), null]),
      name: literal(kind),
      line: { color: COLOURS[place % COLOURS.length], width: 1 },
      opacity: 0.55,
      hoverinfo: "skip",
    };
  });
  const traces = [
    ...bundles,
    { x, y: turned(panel.mean), name: "mean (partial dependence)", line: { color: "black", width: 3.5 } },
    { x, y: lineOf(offered.row.indexOf(row)), name: literal(`row ${row}`), line: { color: "#882255", width: 3, dash: "dash" } },
  ];
  const layout = {
    xaxis: titled(feature, panel.categories && namesAcross(panel.categories)),
    yaxis: titled(outputs === "value" ? "prediction" : `probability of ${of}`),
    showlegend: true,
  };
  return [controls, plot(`What if ${feature} changed`, traces.map((each) => ({ mode: "lines", ...each })), layout, { height: 420 })];
}

function counterfactuals({ rows, features }, view) {
  const { feature, row, controls } = pickers(view, { feature: features.map((each) => each.feature), row: rows.map(({ sample }) => sample) });
  const at = rows.findIndex(({ sample }) => sample === row);
  const { values, flips, x, density, categories } = features.find((each) => each.feature === feature);
  const text = (value) => (typeof value === "number" ? String(Number(value.toPrecision(4))) : (value ?? "missing"));

  const names = categories && unique([...categories, values[at], flips[at]].filter((each) => each != null));
  const spread = names ? { type: "bar", x: [...categories.keys()], marker: { color: "#cfd5dd" } } : { x, mode: "lines", fill: "tozeroy", line: { color: "#9aa3b0" } };
  const marker = (value, name, color, dash) => {
    const place = names ? names.indexOf(value) : value;
    return value != null && { x: [place, place], y: [0, 1.1 * Math.max(...density, 0) || 1], mode: "lines", name: literal(`${name}: ${text(value)}`), line: { color, dash, width: 3 } };
  };
  const traces = [{ ...spread, y: density, name: "all rows", hoverinfo: "skip" }, marker(values[at], "this row", OWN, "solid"), marker(flips[at], "flips at", OTHER, "dash")];
  const layout = { xaxis: titled(feature, names && namesAcross(names)), yaxis: titled(names ? "share of rows" : "density"), showlegend: true, legend: { orientation: "h", y: 1, yanchor: "bottom" } };

  const flipping = features.filter((each) => each.flips[at] != null).map((each) => [each.feature, text(each.values[at]), text(each.flips[at])]);
  const outcome = flips[at] == null ? `No value of ${feature} alone changes that.` : `That changes if ${feature} goes from ${text(values[at])} to ${text(flips[at])}.`;
  return [
    controls,
    h("p", h("b", `Row ${row} is predicted ${rows[at].prediction}. ${outcome}`)),
    h(
      "div.halves",
      plot(`Counterfactual of ${feature}`, traces.filter(Boolean), layout, { height: 320, half: true }),
      flipping.length ? scrolling("Flips", plainTable(["Feature", "is", "flips the class at"], flipping)) : h("p.empty", "No single feature flips this row."),
    ),
  ];
}

function rules(sets, view) {
  const { of, controls } = pickers(view, { of: sets.map((each) => each.of) });
  const { rules: listed, coverage, fidelity } = sets.find((each) => each.of === of);
  if (!listed.length) return [controls, h("p.empty", `No rule was found for ${of}.`)];
  const boxes = listed.flatMap((rule, at) => rule.boxes.map(([feature, ...quartiles]) => ({ at, name: `rule ${at + 1}: ${feature}`, quartiles })));
  const trace = ({ at, quartiles }, place) => ({
    type: "box",
    orientation: "h",
    y: [place],
    ...Object.fromEntries(["lowerfence", "q1", "median", "q3", "upperfence"].map((key, k) => [key, [quartiles[k]]])),
    line: { color: at % 2 ? OWN : OTHER, width: 1.5 },
    hoverinfo: "skip",
  });
  const layout = { xaxis: titled("covered rows, from least (0) to greatest (1)"), yaxis: namesDown(boxes.map(({ name }) => name)) };
  const rows = listed.map((rule, at) => [`${at + 1}. ${rule.text}`, rule.rows, percent(rule.fidelity)]);
  return [
    controls,
    h("p", h("b", `${counted(listed.length, "rule")} for ${of}, covering ${percent(coverage)} of the rows predicted so, and agreeing with the model on ${percent(fidelity)} of all rows.`)),
    h(
      "div.halves",
      scrolling("Rules", plainTable(["If", "rows", "model agrees"], rows)),
      boxes.length > 0 && plot(`Rules for ${of}`, boxes.map(trace), layout, { height: 110 + 22 * boxes.length, half: true }),
    ),
  ];
}
