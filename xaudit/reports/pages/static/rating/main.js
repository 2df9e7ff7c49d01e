// The rater gives a name, and then rates one map at a time.

import { data, h, refill } from "dom.js";
import { download } from "export.js";
import { marks, opacitySlider, picture, scale } from "maps.js";
import { Progress, RATER, remember, remembered } from "progress.js";

const SCALE = [1, 2, 3, 4, 5];
const main = document.querySelector("main");

function welcome() {
  const name = h("input", { id: "rater", type: "text", required: true, pattern: ".*\\S.*" });
  const onsubmit = (event) => {
    event.preventDefault();
    start(name.value.trim());
  };
  onkeydown = null;
  refill(
    main,
    h("h1", data.question),
    h(
      "p",
      `You will see ${data.maps.length} maps of what led a model to its answer, shuffled, and with
      no hint of what made each. Rate them from 1 (${data.ends[0]}) to 5 (${data.ends[1]}).`,
    ),
    h(
      "p",
      `You can stop and come back: this browser keeps your ratings. Nothing is sent anywhere, so
      export them at the end, and pass that file on.`,
    ),
    h(
      "form.row",
      { onsubmit },
      h("label", h("div", "Your name or initials"), name),
      h("button.main", "Start"),
    ),
    h("p.note", "This file embeds samples of the data. Share it only with those who may see them."),
  );
  name.focus();
}

function leave() {
  remember(RATER, "");
  welcome();
}

function start(rater) {
  const progress = new Progress(rater);
  show(progress, progress.nextUnrated(-1));
}

/** One step past the last map is the closing view. */
function show(progress, at) {
  const { maps, rater } = progress;
  const go = (to) => show(progress, Math.max(0, Math.min(to, maps.length)));
  const rate = (rating) => {
    progress.rate(maps[at], rating);
    go(progress.nextUnrated(at));
  };
  onkeydown = ({ key, repeat, ctrlKey, metaKey, altKey, target }) => {
    if (repeat || ctrlKey || metaKey || altKey) return;
    const step = target.type !== "range" && { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) go(at + step);
    else if (maps[at] && SCALE.includes(Number(key))) rate(Number(key));
  };
  const button = (id, text, onclick, disabled) => h("button", { id, onclick, disabled }, text);
  const count = progress.rated.length;
  refill(
    main,
    h(
      "p.note",
      { id: "count", "aria-live": "polite" },
      `${rater}: ${count} of ${maps.length} rated`,
    ),
    h("progress", { value: count, max: maps.length, "aria-labelledby": "count" }),
    !progress.kept &&
      h("p.warning", "This browser keeps nothing, so export before you close the page."),
    maps[at]
      ? asking(maps[at], at, progress.ratingOf(maps[at]), rate)
      : closing(count === maps.length),
    h(
      "div.row",
      button("back", "← Back", () => go(at - 1), at === 0),
      button("skip", "Skip →", () => go(at + 1), at === maps.length),
      h(
        maps[at] ? "button" : "button.main",
        { id: "export", disabled: !count, onclick: () => download(progress) },
        "Export CSV",
      ),
      button("leave", "Change rater", leave),
    ),
    h("p.note", "Keys: 1 to 5 rate, and ← and → move."),
  );
}

function asking({ item, input, map }, at, given, rate) {
  const { image, features, texts, explained } = data.inputs[input];
  const choice = (rating) =>
    h(
      "button",
      {
        id: `rate-${rating}`,
        "aria-pressed": String(rating === given),
        // The second click of a double one would rate the next map unseen, and so would Space.
        onclick: ({ detail }) => {
          if (detail < 2) rate(rating);
          if (detail) document.activeElement.blur();
        },
      },
      h("b", rating),
      h("small", { 1: data.ends[0], 5: data.ends[1] }[rating]),
    );
  return [
    h("h1", data.question),
    h(
      "p",
      `Map ${at + 1}`,
      explained != null && [" shows in red what counted most for the answer ", h("b", explained)],
      ".",
    ),
    image
      ? h(
          "figure.pair",
          { id: item },
          picture("The image", image),
          picture("The image with the map", image, map),
        )
      : h("figure.single", { id: item }, marks(features, texts, map)),
    h("div.row", scale(Boolean(image)), image && opacitySlider()),
    h("div.choices", SCALE.map(choice)),
  ];
}

function closing(isWhole) {
  return [
    h("h1", isWhole ? "That was the last one. Thank you." : "You skipped some maps."),
    h("p", "Export your ratings, and send the file to whoever gave you this page."),
  ];
}

if (remembered(RATER)) start(remembered(RATER));
else welcome();
