// Decides which goals of a large graph are drawn. It knows nothing of the page.
"use strict";

/** A graph this small is drawn whole, and a larger one opens until it is about this large. */
const ROOM = 30;
/** The way to a blocking goal opens until the drawing is this large. */
const ROOM_FOR_BLOCKING = 90;
/** A goal with more children than this shows the few that matter most. */
const LARGE_GROUP = 12;
const FEW = 6;
const MORE = 20;

const URGENCY = new Map(DATA.states.map((state, rank) => [state, rank + 1]));
const urgency = (node) => (node.blocking ? 0 : URGENCY.get(countedAs(node)));

class Tree {
  constructor(nodes) {
    this.nodes = new Map(nodes.map((node) => [node.id, node]));
    this.parents = new Map(nodes.map((node) => [node.id, []]));
    for (const node of nodes)
      for (const child of this.children(node)) this.parents.get(child.id).push(node.id);
    this.tops = nodes.filter((node) => !this.parents.get(node.id).length);
  }

  children(node) {
    return (node.children ?? []).map((id) => this.nodes.get(id));
  }

  withAncestors(ids) {
    const found = new Set(ids.filter((id) => this.nodes.has(id)));
    for (const id of found) for (const parent of this.parents.get(id)) found.add(parent);
    return found;
  }
}

class Folding {
  constructor() {
    /** The goals that the reader opened (true) or closed (false). */
    this.chosen = new Map();
    this.sizes = new Map();
    this.pinned = new Set();
  }

  /** Keeps a goal in the drawing from now on. */
  reveal(tree, id) {
    for (const each of tree.withAncestors([id])) {
      this.pinned.add(each);
      if (each !== id) this.chosen.set(each, true);
    }
  }

  showMore(box) {
    this.sizes.set(box.parent, box.shown + MORE);
  }

  /**
   * Boxes and edges. A box is a goal, or stands for the `hidden` children of `parent`.
   * With `matches`, only those goals and their ancestors are drawn.
   */
  drawing(tree, matches, selected) {
    const wanted = matches && tree.withAncestors([...matches.map((node) => node.id), selected]);
    const whole = (wanted ?? tree.nodes).size <= ROOM;
    const boxes = new Map();
    const edges = [];
    const unvisited = [];
    const addChildren = (parent, all) => {
      const relevant = wanted ? all.filter((node) => wanted.has(node.id)) : all;
      const { shown, hidden } = this.choose(parent, relevant, whole);
      for (const node of shown) {
        if (!boxes.has(node.id)) {
          boxes.set(node.id, { key: node.id, node, parent });
          unvisited.push(boxes.get(node.id));
        }
        const path = node.blocking && tree.nodes.get(parent)?.blocking;
        if (parent) edges.push({ from: node.id, to: parent, kind: path ? "path" : "part" });
      }
      if (hidden.length) {
        // No goal's id starts with a space.
        const key = ` more ${parent}`;
        boxes.set(key, { key, parent, hidden, shown: shown.length });
        const path = hidden.some((node) => node.blocking);
        if (parent) edges.push({ from: key, to: parent, kind: path ? "path" : "part" });
      }
    };
    addChildren("", tree.tops);
    while (unvisited.length) {
      const blocking = unvisited.findIndex((each) => each.node.blocking);
      const [box] = unvisited.splice(Math.max(0, blocking), 1);
      const children = tree.children(box.node);
      if (!children.length) continue;
      const size = boxes.size + (children.length > LARGE_GROUP ? FEW + 1 : children.length);
      // Past that room, only one way to a blocking goal opens, so that its evidence is in sight.
      const room =
        box.node.blocking && !edges.some((edge) => boxes.get(edge.from).node?.origin)
          ? ROOM_FOR_BLOCKING
          : ROOM;
      const isRelevant = !wanted || children.some((node) => wanted.has(node.id));
      box.open = isRelevant && (this.chosen.get(box.key) ?? (whole || size <= room));
      box.foldable = isRelevant;
      if (box.open) addChildren(box.key, children);
    }
    return { boxes: depthFirst(boxes), edges: [...edges, ...dependencies(tree, boxes, wanted)] };
  }

  choose(parent, children, whole) {
    if (whole || children.length <= LARGE_GROUP) return { shown: children, hidden: [] };
    const first = new Set(
      children.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, this.sizes.get(parent) ?? FEW),
    );
    const isShown = (node) => first.has(node) || this.pinned.has(node.id);
    return { shown: children.filter(isShown), hidden: children.filter((node) => !isShown(node)) };
  }
}

function depthFirst(boxes) {
  const children = Map.groupBy(boxes.values(), (box) => box.parent);
  const beneath = (key) => (children.get(key) ?? []).flatMap((box) => [box, ...beneath(box.key)]);
  return beneath("");
}

/** A dependency of a goal that is folded away is drawn to the box that holds that goal. */
function dependencies(tree, boxes, wanted) {
  const holder = (id) => {
    if (wanted && !wanted.has(id)) return null;
    while (id && !boxes.has(id)) {
      id = tree.parents.get(id)?.[0] ?? "";
      if (boxes.has(` more ${id}`)) return ` more ${id}`;
    }
    return id;
  };
  const edges = new Map();
  for (const node of tree.nodes.values()) {
    for (const other of node.dependsOn ?? []) {
      const [from, to] = [holder(other), holder(node.id)];
      if (from && to && from !== to) edges.set(`${from}\n${to}`, { from, to, kind: "dependency" });
    }
  }
  return edges.values();
}
