// The nearest value of a feature that flips a row's prediction.

import { h } from "dom.js";
import { literal, namesAcross, plot, titled } from "plot.js";
import { OTHER, OWN, pickers } from "view-choices.js";
import { plainTable, scrolling, unique } from "widgets.js";

export function counterfactuals({ rows, features }, view) {
  const { feature, row, controls } = pickers(view, {
    feature: features.map((each) => each.feature),
    row: rows.map(({ sample }) => sample),
  });
  const at = rows.findIndex(({ sample }) => sample === row);
  const { values, flips, x, density, categories } = features.find(
    (each) => each.feature === feature,
  );
  const text = (value) =>
    typeof value === "number" ? String(Number(value.toPrecision(4))) : (value ?? "missing");

  const names =
    categories && unique([...categories, values[at], flips[at]].filter((each) => each != null));
  const spread = names
    ? { type: "bar", x: [...categories.keys()], marker: { color: "#cfd5dd" } }
    : { x, mode: "lines", fill: "tozeroy", line: { color: "#9aa3b0" } };
  const marker = (value, name, color, dash) => {
    const place = names ? names.indexOf(value) : value;
    return (
      value != null && {
        x: [place, place],
        y: [0, 1.1 * Math.max(...density, 0) || 1],
        mode: "lines",
        name: literal(`${name}: ${text(value)}`),
        line: { color, dash, width: 3 },
      }
    );
  };
  const traces = [
    { ...spread, y: density, name: "these rows", hoverinfo: "skip" },
    marker(values[at], "this row", OWN, "solid"),
    marker(flips[at], "flips at", OTHER, "dash"),
  ];
  const layout = {
    xaxis: titled(feature, names && namesAcross(names)),
    yaxis: titled(names ? "share of rows" : "density"),
    showlegend: true,
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
  };

  const flipping = features
    .filter((each) => each.flips[at] != null)
    .map((each) => [each.feature, text(each.values[at]), text(each.flips[at])]);
  const outcome =
    flips[at] == null
      ? `No value of ${feature} alone changes that.`
      : `That changes if ${feature} goes from ${text(values[at])} to ${text(flips[at])}.`;
  return [
    controls,
    h("p", h("b", `Row ${row} is predicted to be class ${rows[at].prediction}. ${outcome}`)),
    h(
      "div.halves",
      plot(`Counterfactual of ${feature}`, traces.filter(Boolean), layout, {
        height: 320,
        half: true,
      }),
      flipping.length
        ? scrolling("Flips", plainTable(["Feature", "is", "flips the class at"], flipping))
        : h("p.empty", "No single feature flips this row."),
    ),
  ];
}
