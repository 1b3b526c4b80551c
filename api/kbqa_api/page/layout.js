// Unfolds any small set of triples into trees. A link that would close a cycle leads to a repeat of its node,
// so no two lines ever cross.

export function keyOf({ id, label }) {
  return id === null ? `value ${label}` : `id ${id}`;
}

/**
 * Walks breadth first from `start`, and then from the busiest node left, at a tie one of `ends`. Gives the roots.
 * A node has its `item` and its `branches`, and may be a repeat. A branch is a node with the `relations` that
 * join it to its parent, and whether they point `outward` from the parent, `inward`, or both.
 */
export function unfold(triples, start, ends) {
  const items = triples.flatMap(({ subject, object }) => [subject, object]);
  const linksOf = (item) => (item ? items.filter((other) => keyOf(other) === keyOf(item)).length : 0);
  const weight = (item) =>
    2 * linksOf(item) + (linksOf(item) > 1 && ends.some((end) => end && keyOf(end) === keyOf(item)));
  const busiest = items.toSorted((a, b) => weight(b) - weight(a));
  const [left, seen, roots] = [new Set(triples), new Set(), []];
  for (const item of [start].filter(linksOf).concat(busiest)) {
    if (!seen.has(keyOf(item))) roots.push(grown(item, left, seen));
  }
  return roots;
}

export const depthOf = ({ branches }) => Math.max(0, ...branches.map((branch) => 1 + depthOf(branch)));

function grown(item, left, seen) {
  const queue = [{ item }];
  seen.add(keyOf(item));
  for (const node of queue) {
    node.branches = takeLinks(node.item, left);
    for (const branch of node.branches) {
      branch.isRepeat = seen.has(keyOf(branch.item));
      seen.add(keyOf(branch.item));
      if (!branch.isRepeat) queue.push(branch);
    }
  }
  return queue[0];
}

/** One branch for each neighbour and direction. A fact that is stored both ways points both ways. */
function takeLinks(item, left) {
  const facts = new Map();
  for (const triple of left) {
    const outward = keyOf(triple.subject) === keyOf(item);
    if (!outward && keyOf(triple.object) !== keyOf(item)) continue;
    left.delete(triple);
    const other = outward ? triple.object : triple.subject;
    const key = JSON.stringify([keyOf(other), triple.relation.id]);
    const fact = facts.get(key) ?? { item: other, relation: triple.relation, outward: false, inward: false };
    facts.set(key, { ...fact, [outward ? "outward" : "inward"]: true });
  }
  const branches = new Map();
  for (const { relation, ...fact } of facts.values()) {
    const key = JSON.stringify([keyOf(fact.item), fact.outward, fact.inward]);
    if (!branches.has(key)) branches.set(key, { ...fact, relations: [], branches: [] });
    branches.get(key).relations.push(relation);
  }
  return [...branches.values()];
}
