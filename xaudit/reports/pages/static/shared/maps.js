// One map of one sample: over an image, as bars for a row, or on the words of a text.

import { h } from "dom.js";

export const [FOR, AGAINST] = ["#d6402b", "#1f6fd0"];
const MOST_BARS = 12;

export function picture(description, image, map, outlines = []) {
  return h(
    "div.picture",
    h(map ? "img.under" : "img", { src: image, alt: description }),
    map && h("img.map", { src: map, alt: "" }),
    outlines.map((src) => h("img.outline", { src, alt: "" })),
  );
}

/** Bars if the features have names, and otherwise words. */
export function marks(features, texts, values, marked = []) {
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  const parts = texts.map((text, at) => ({
    text,
    name: features[at],
    size: Math.abs(values[at]) / largest,
    colour: values[at] > 0 ? FOR : AGAINST,
    side: values[at] > 0 ? "for" : "against",
    kind: marked.includes(at) ? "marked" : "",
    title: String(Number(values[at].toPrecision(3))),
  }));
  return features.length ? bars(parts) : words(parts);
}

function bars(parts) {
  if (parts.length > MOST_BARS) parts.sort((a, b) => b.size - a.size).splice(MOST_BARS);
  const row = ({ name, text, size, colour, side, kind, title }) => [
    h(`span.name.${kind}`, { title: `${name} = ${text}` }, name, h("small", ` = ${text}`)),
    h(
      "span.track",
      { title },
      h(`i.${side}`, { style: `width: ${100 * size}%; background: ${colour}` }),
    ),
  ];
  return h("div.bars", parts.map(row));
}

function words(parts) {
  const word = ({ text, size, colour, kind, title }) => {
    const style = `background: color-mix(in srgb, ${colour} ${60 * size}%, white)`;
    return [h(`span.${kind}`, { title, style }, text), " "];
  };
  return h("p.words", { dir: "auto" }, parts.map(word));
}

export function scale(isImage) {
  const [low, high] = isImage
    ? ["counts against, or least", "counts most"]
    : ["counts against", "counts most"];
  const style = `background: linear-gradient(to right, ${AGAINST}, white, ${FOR})`;
  return h("span.scale", low, h("i", { style }), high);
}

export function opacitySlider() {
  const root = document.documentElement;
  const value = getComputedStyle(root).getPropertyValue("--opacity").trim();
  const oninput = ({ target }) => root.style.setProperty("--opacity", target.value);
  const slider = h("input", {
    id: "opacity",
    type: "range",
    min: 0,
    max: 1,
    step: 0.05,
    value,
    oninput,
  });
  return h("label.inline.screen", "Opacity", slider);
}
