// Each row's response to one feature, and their mean.

import { literal, namesAcross, plot, titled } from "plot.js";
import { pairing, unpack } from "state.js";
import { pickers } from "view-choices.js";
import { unique } from "widgets.js";

const COLOURS = ["#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#332288", "#999933"];

export function ice({ features, rows, panels }, view) {
  const { classes, outputs } = pairing();
  const drawn = unique(panels.map(({ of }) => of));
  const isBinary = classes.length === 2 && outputs !== "multilabel";
  const offered = {
    feature: features,
    row: rows.map(({ sample }) => sample),
    of: isBinary ? unique([...drawn, ...classes]) : drawn,
  };
  const { feature, row, of, controls } = pickers(view, offered);
  const panel = panels.find((each) => each.feature === feature && (isBinary || each.of === of));
  const turned = (values) => Array.from(values, (value) => (panel.of === of ? value : 1 - value));
  const [x, all] = [panel.categories ? [...panel.x.keys()] : panel.x, unpack(panel.lines)];
  const lineOf = (at) => turned(all.subarray(at * x.length, (at + 1) * x.length));

  const kinds = rows.map(({ label, prediction }) =>
    outputs === "value" ? "rows" : label == null ? `predicted ${prediction}` : `label ${label}`,
  );
  const bundles = unique(kinds)
    .sort()
    .map((kind, place) => {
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
    {
      x,
      y: turned(panel.mean),
      name: "mean (partial dependence)",
      line: { color: "black", width: 3.5 },
    },
    {
      x,
      y: lineOf(offered.row.indexOf(row)),
      name: literal(`row ${row}`),
      line: { color: "#882255", width: 3, dash: "dash" },
    },
  ];
  const layout = {
    xaxis: titled(feature, panel.categories && namesAcross(panel.categories)),
    yaxis: titled(outputs === "value" ? "prediction" : `probability of class ${of}`),
    showlegend: true,
  };
  return [
    controls,
    plot(
      `What if ${feature} changed`,
      traces.map((each) => ({ mode: "lines", ...each })),
      layout,
      { height: 420 },
    ),
  ];
}
