// The agreement of every two metrics. A click on a cell compares its two.

import { h } from "dom.js";
import { literal, namesAcross, namesDown, plot } from "plot.js";
import { pairing, set } from "state.js";
import { number } from "widgets.js";

const MOST_WITH_NUMBERS = 10;

export function heatMap() {
  const labels = pairing().metrics.map(({ label }) => label);
  const z = labels.map(() => labels.map(() => null));
  for (const [a, b, value] of pairing().agreement) z[a][b] = z[b][a] = value;
  const isRoomy = labels.length <= MOST_WITH_NUMBERS;
  const trace = {
    type: "heatmap",
    z,
    zmin: -1,
    zmax: 1,
    colorscale: [
      [0, "#b35806"],
      [0.5, "#f7f7f7"],
      [1, "#2166ac"],
    ],
    colorbar: { thickness: 10, outlinewidth: 0, tickvals: [-1, 0, 1] },
    text: z.map((row) => row.map((value) => (value == null ? "" : number(value, 2)))),
    texttemplate: isRoomy ? "%{text}" : "",
    hovertext: z.map((row, a) =>
      row.map((value, b) => `${literal(labels[a])} and ${literal(labels[b])}: ${number(value, 2)}`),
    ),
    hoverinfo: "text",
    hoverongaps: false,
    xgap: 2,
    ygap: 2,
  };
  const layout = { xaxis: { ...namesAcross(labels), showgrid: false }, yaxis: namesDown(labels) };
  const onpoint = ({ x, y }) => {
    set({ across: x, up: y, pair: null });
    document.getElementById("compare").scrollIntoView();
  };
  const height = 150 + labels.length * (isRoomy ? 34 : 17);
  return h(
    `div.block.${isRoomy ? "narrow" : ""}`,
    h(
      "h3",
      "How alike every two metrics rank the explainers over all samples, from −1 (opposite) to 1",
    ),
    plot("Agreement between metrics", [trace], layout, { height, onpoint }),
  );
}
