// How the run was made, and what its names mean.

import { h } from "dom.js";
import { pairing } from "state.js";
import { direction, named, title } from "widgets.js";

export function methods() {
  const { methods: paragraph, references, metrics, explainers } = pairing();
  const entry = (term, text) => h("div", h("dt", term), h("dd", text));
  const terms = [
    metrics.map((metric) =>
      entry(`${metric.label} (${direction(metric)})`, metric.summary ?? metric.asks),
    ),
    explainers.map((explainer) => entry(named(explainer), explainer.summary)),
  ];
  return [
    title("Methods"),
    h("p.prose", paragraph),
    h("details.printed", h("summary", "Metrics and explainers"), h("dl.glossary", terms)),
    references.length > 0 &&
      h(
        "details.printed",
        h("summary", "References"),
        h(
          "ul.note",
          references.map((each) => h("li", each)),
        ),
      ),
  ];
}
