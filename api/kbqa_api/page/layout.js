// Arranges any small set of triples, with cycles and several parts, as trees with some further links.

const MAX_NODES = 13;

export function keyOf({ id, label }) {
  return id === null ? `value ${label}` : `id ${id}`;
}

/** The triples of as many whole groups as can be drawn clearly. A first group that is too large is cut. */
export function fewEnough(groups) {
  let chosen = [];
  for (const group of groups) {
    const more = [...chosen, ...group];
    if (nodesOf(more).size > MAX_NODES) return chosen.length ? chosen : cut(group);
    chosen = more;
  }
  return chosen;
}

/**
 * Walks breadth first from `start`, and then from any node that was not reached.
 * Gives the nodes in reading order, each with its `depth` and `parent`, and one link for each joined pair.
 */
export function arrange(triples, start) {
  const nodes = nodesOf(triples);
  const links = linksOf(triples, nodes);
  const order = [];
  for (const root of [start && nodes.get(keyOf(start)), ...nodes.values()]) {
    if (root && root.depth === undefined) order.push(...readingOrder(growTree(root, links)));
  }
  return { nodes: order, links };
}

function cut(triples) {
  const over = triples.findIndex((_, at) => nodesOf(triples.slice(0, at + 1)).size > MAX_NODES);
  return triples.slice(0, over);
}

function nodesOf(triples) {
  const items = triples.flatMap(({ subject, object }) => [subject, object]);
  return new Map(items.map((item) => [keyOf(item), { item, children: [] }]));
}

/** A link stands for all triples between two nodes. `heads` gives, for each label, the ends that it points to. */
function linksOf(triples, nodes) {
  const links = new Map();
  for (const { subject, relation, object } of triples) {
    const keys = [keyOf(subject), keyOf(object)];
    const ends = keys.map((key) => nodes.get(key));
    const pair = JSON.stringify(keys.sort());
    if (!links.has(pair)) links.set(pair, { ends, heads: new Map() });
    const { heads } = links.get(pair);
    heads.set(relation.label, new Set(heads.get(relation.label)).add(ends[1]));
  }
  return [...links.values()];
}

function growTree(root, links) {
  root.depth = 0;
  const queue = [root];
  for (const node of queue) {
    for (const other of links.filter(({ ends }) => ends.includes(node)).flatMap(({ ends }) => ends)) {
      if (other.depth !== undefined) continue;
      Object.assign(other, { depth: node.depth + 1, parent: node });
      node.children.push(other);
      queue.push(other);
    }
  }
  return root;
}

function readingOrder(node) {
  return [node, ...node.children.flatMap(readingOrder)];
}
