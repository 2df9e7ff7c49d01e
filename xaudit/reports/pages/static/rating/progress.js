// One rater's order of the maps, and their ratings, which outlast a reload.

import { data } from "dom.js";

const PREFIX = "xaudit rating ";
// Of this page only: on a shared machine, another may be someone else's.
export const RATER = JSON.stringify([data.maps[0].item, data.question]);

// A private window or a strict policy may refuse all storage.
export function remembered(key) {
  try {
    return localStorage.getItem(PREFIX + key);
  } catch {
    return null;
  }
}

export function remember(key, value) {
  try {
    localStorage.setItem(PREFIX + key, value);
    return true;
  } catch {
    return false;
  }
}

export class Progress {
  #unkept = new Map();

  constructor(rater) {
    this.rater = rater;
    this.kept = remember(RATER, rater);
    // Each rater has an order of their own, so that tiredness does not fall on the same maps.
    const place = (map) => hash(this.#key(map));
    this.maps = [...data.maps].sort((a, b) => place(a) - place(b));
  }

  get rated() {
    return this.maps.filter((map) => this.ratingOf(map));
  }

  ratingOf(map) {
    return this.#unkept.get(map) ?? Number(remembered(this.#key(map)));
  }

  // A key for each map, so that two open tabs never write over each other's ratings.
  rate(map, rating) {
    this.kept = remember(this.#key(map), rating);
    if (!this.kept) this.#unkept.set(map, rating);
  }

  nextUnrated(after) {
    const at = this.maps.findIndex((map, place) => place > after && !this.ratingOf(map));
    return at < 0 ? this.maps.length : at;
  }

  #key(map) {
    return JSON.stringify([this.rater.toLowerCase(), map.item, data.question]);
  }
}

function hash(text) {
  let state = 0;
  for (const letter of text) {
    state = Math.imul(state ^ letter.codePointAt(0), 0x9e3779b1);
    state ^= state >>> 15;
  }
  return state;
}
