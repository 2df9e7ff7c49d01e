// The rules that mimic a model for one class, and the ranges of the rows that they cover.

import { h } from "dom.js";
import { namesDown, plot, titled } from "plot.js";
import { OTHER, OWN, pickers } from "view-choices.js";
import { counted, percent, plainTable, scrolling, unique } from "widgets.js";

export function rules(sets, view) {
  const { of, controls } = pickers(view, { of: sets.map((each) => each.of) });
  const { rules: listed, coverage, fidelity } = sets.find((each) => each.of === of);
  if (!listed.length) return [controls, h("p.empty", `No rule was found for class ${of}.`)];
  const boxes = listed.flatMap((rule, at) =>
    rule.boxes.map(([feature, ...quartiles]) => ({
      at,
      name: `rule ${at + 1}: ${feature}`,
      quartiles,
    })),
  );
  const trace = ({ at, quartiles }, place) => ({
    type: "box",
    orientation: "h",
    y: [place],
    ...Object.fromEntries(
      ["lowerfence", "q1", "median", "q3", "upperfence"].map((key, k) => [key, [quartiles[k]]]),
    ),
    line: { color: unique(boxes.map((box) => box.at)).indexOf(at) % 2 ? OWN : OTHER, width: 1.5 },
    hoverinfo: "skip",
  });
  const layout = {
    xaxis: titled("covered rows, from least (0) to greatest (1)"),
    yaxis: namesDown(boxes.map(({ name }) => name)),
  };
  const rows = listed.map((rule, at) => [
    `${at + 1}. ${rule.text}`,
    rule.rows,
    percent(rule.fidelity),
  ]);
  return [
    controls,
    h(
      "p",
      h(
        "b",
        `${counted(listed.length, "rule")} for class ${of}, covering ${percent(coverage)} of the rows predicted so, and agreeing with the model on ${percent(fidelity)} of all rows.`,
      ),
    ),
    h(
      "div.halves",
      scrolling("Rules", plainTable(["If", "rows", "model agrees"], rows)),
      boxes.length > 0 &&
        plot(`Rules for ${of}`, boxes.map(trace), layout, {
          height: 110 + 22 * boxes.length,
          half: true,
        }),
    ),
  ];
}
