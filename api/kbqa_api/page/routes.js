// Where the line between two boxes runs. A route has the whole `path`; the stretch that no other line shares,
// from `left` to `right` at `y`, which carries the arrowheads; and the `label`'s place above a baseline.

export const BEND = 56;
const CORNER = 6;

/** From `a` to `b` in the next column. The line bends at the less crowded end. */
export function across(a, b, crowdA, crowdB) {
  const fansOut = crowdB >= crowdA;
  const [start, end] = fansOut ? [a.right, a.right + BEND] : [b.left - BEND, b.left];
  const middle = (start + end) / 2;
  const path = `M${a.right},${a.y} H${start} C${middle},${a.y} ${middle},${b.y} ${end},${b.y} H${b.left}`;
  if (crowdA === crowdB && Math.abs(a.y - b.y) < 1) return labelled(path, a.right, b.left, b.y);
  return fansOut ? labelled(path, end, b.left, b.y) : labelled(path, a.right, start, a.y);
}

/** From under `a` to `b`, which is indented below it. */
export function down(a, b, width) {
  const x = a.left + 2 * CORNER;
  const path = `M${x},${a.bottom} V${b.y - CORNER} q0,${CORNER} ${CORNER},${CORNER} H${b.left}`;
  return {
    path,
    left: x + CORNER,
    right: b.left,
    y: b.y,
    label: { left: b.left, right: width, y: b.top, beside: true },
  };
}

/** From `a` out to `x` on the right and back to `b`, for a link that closes a cycle. `a` may be `b`. */
export function around(a, b, x) {
  const [y1, y2] = a === b ? [a.y - CORNER, a.y + CORNER] : [a.y, b.y];
  const turn = Math.sign(y2 - y1) * CORNER;
  const path = `M${a.right},${y1} H${x - CORNER} q${CORNER},0 ${CORNER},${turn}
    V${y2 - turn} q0,${turn} ${-CORNER},${turn} H${b.right}`;
  return labelled(path, a.right, x - CORNER, y1);
}

function labelled(path, left, right, y) {
  return { path, left, right, y, label: { left, right, y } };
}
