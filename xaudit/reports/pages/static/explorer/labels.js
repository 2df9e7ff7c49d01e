// Where the names of a scatter plot's points go.

const [LETTER, LINE, MARKER] = [5.6, 12, 9]; // pixels
const LIFTS = { middle: 0, top: LINE, bottom: -LINE };

/** For each point, the first side on which its name covers nothing. One with none is left to its tip. */
export function labelSides(points, width, height) {
  const scaled = (key, length) => {
    const all = points.map((each) => each[key]);
    return all.map(
      (value) => (length * (value - Math.min(...all))) / (Math.max(...all) - Math.min(...all) || 1),
    );
  };
  const [xs, ys] = [scaled("x", width), scaled("y", height)];
  const taken = xs.map((x, at) => ({
    left: x - MARKER / 2,
    right: x + MARKER / 2,
    y: ys[at],
    height: MARKER,
  }));
  const isFree = (box) =>
    box.left > -LINE &&
    box.right < width + 2 * LINE &&
    taken.every(
      (other) =>
        Math.abs(box.y - other.y) >= (LINE + other.height) / 2 ||
        box.left > other.right ||
        other.left > box.right,
    );

  return points.map(({ letters }, at) => {
    const long = LETTER * letters;
    const starts = {
      right: xs[at] + MARKER,
      left: xs[at] - MARKER - long,
      center: xs[at] - long / 2,
    };
    const boxes = Object.keys(LIFTS).flatMap((level) =>
      Object.entries(starts).map(([side, left]) => ({
        name: `${level} ${side}`,
        left,
        right: left + long,
        y: ys[at] + LIFTS[level],
        height: LINE,
      })),
    );
    const free = boxes.find(isFree);
    if (free) taken.push(free);
    return free?.name;
  });
}
