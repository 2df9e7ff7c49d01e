// How much a model relies on each feature.

import { literal, namesDown, plot, titled } from "plot.js";
import { OTHER, pickers } from "view-choices.js";
import { number } from "widgets.js";

export function reliance({ feature, reliance: rises, standard_error: errors }, view) {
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
  const layout = {
    xaxis: titled("rise in error, ± one standard error"),
    yaxis: namesDown(feature),
  };
  const height = 110 + feature.length * (feature.length > 20 ? 15 : 26);
  return [pickers(view, {}).controls, plot("Model reliance", [trace], layout, { height })];
}
