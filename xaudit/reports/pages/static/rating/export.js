// A rater's ratings as a CSV file.

import { data, h } from "dom.js";

export function download(progress) {
  const rows = progress.rated.map((map) => [
    map.item,
    progress.ratingOf(map),
    progress.rater,
    data.question,
  ]);
  const lines = [["item", "rating", "rater", "question"], ...rows].map(
    (row) => row.map(cell).join(",") + "\r\n",
  );
  // The byte order mark tells Excel that this is UTF-8.
  const file = new Blob(["\ufeff", ...lines], { type: "text/csv" });
  const name = `ratings-${progress.rater.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")}.csv`;
  h("a", { href: URL.createObjectURL(file), download: name }).click();
}

/** Text that a spreadsheet would run as a formula gets an apostrophe before it. */
function cell(value) {
  const text = String(value).replace(/^(?=[=+\-@\t\r])/, "'");
  return /[",;\t|\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
