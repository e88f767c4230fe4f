// Places boxes and edges, with dagre.
"use strict";

const BOX_HEIGHT = 48;
const MARGIN = 24;
/** Text is still easy to read at this scale. */
const LEGIBLE = 0.8;
const LARGEST = 1.15;
/** Past this many boxes, trying other layouts takes longer than it is worth. */
const FEW_BOXES = 140;

/**
 * Leaves on the left and the root on the right; or the root on top, if much more then fits.
 * Each box has a `width`, and boxes come in the order that they should be read in.
 */
function layOut(drawing, room) {
  if (drawing.boxes.length <= ROOM) {
    const airy = layOutWith({ rankdir: "LR", nodesep: 22, ranksep: 104 }, drawing);
    if (scaleToFit(airy, room) >= 1) return airy;
  }
  const across = layOutWith({ rankdir: "LR", nodesep: 14, ranksep: 52 }, drawing);
  if (scaleToFit(across, room) >= LEGIBLE || drawing.boxes.length > FEW_BOXES) return across;
  // Centring every parent over its children turns a long chain into a wide staircase.
  const upwards = [undefined, "UL", "UR"]
    .map((align) => layOutWith({ rankdir: "BT", nodesep: 20, ranksep: 34, align }, drawing))
    .reduce((best, other) => (best.width > room.width && other.width < best.width ? other : best));
  return scaleToFit(upwards, room) > 1.3 * scaleToFit(across, room) ? upwards : across;
}

const scaleToFit = (layout, room) =>
  Math.min(LARGEST, room.width / layout.width, room.height / layout.height);

function layOutWith(options, { boxes, edges }) {
  const across = options.rankdir === "LR";
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ ...options, edgesep: 10, marginx: MARGIN, marginy: MARGIN });
  const numbers = new Map(boxes.map((box, number) => [box.key, String(number)]));
  for (const { key, width } of boxes)
    graph.setNode(numbers.get(key), { width, height: BOX_HEIGHT });
  const ends = ({ from, to, kind }) => ({
    v: numbers.get(from),
    w: numbers.get(to),
    name: kind === "dependency" ? kind : "part",
  });
  for (const edge of edges)
    graph.setEdge(ends(edge), { weight: edge.kind === "dependency" ? 1 : 4 });
  dagre.layout(graph, { useDynamic: false, customOrder: orderAsWritten });

  const places = new Map([...numbers].map(([key, number]) => [key, graph.node(number)]));
  const columns = new Map();
  for (const { x, width } of places.values()) columns.set(x, Math.max(width, columns.get(x) ?? 0));
  if (across) for (const place of places.values()) place.width = columns.get(place.x);
  const depthAt = ({ x }) => (across ? (columns.get(x) ?? 0) : BOX_HEIGHT);

  const curves = edges.map((edge) => {
    // A dependency has its own place on a box's side, so that it is not lost among the children.
    const aside = edge.kind === "dependency" ? 13 : 0;
    const side = ({ x, y, width }, sign, towards) =>
      across
        ? { x: x + (sign * width) / 2, y: y + aside * (Math.sign(towards.y - y) || -1) }
        : { x: x + 3 * aside * (Math.sign(towards.x - x) || -1), y: y - (sign * BOX_HEIGHT) / 2 };
    // dagre gives a point in every gap between ranks, and one in each rank that the edge crosses.
    const crossings = graph
      .edge(ends(edge))
      .points.slice(1, -1)
      .filter((_, index) => index % 2);
    const [from, to] = [places.get(edge.from), places.get(edge.to)];
    const start = side(from, 1, crossings[0] ?? to);
    const end = side(to, -1, crossings.at(-1) ?? from);
    const deep = crossings.map((point) => ({ ...point, depth: depthAt(point) }));
    return curve(start, deep, end, across);
  });
  return { width: graph.graph().width, height: graph.graph().height, across, places, curves };
}

/** Goals keep their file's order, where dagre would shuffle them. An edge stays beside its start. */
function orderAsWritten(graph) {
  const position = (name) => {
    const edge = graph.node(name).edgeObj;
    return edge
      ? Number(edge.v) + (edge.name === "part" ? 0 : Math.sign(edge.w - edge.v) / 2)
      : Number(name);
  };
  const filled = new Map();
  for (const name of graph.nodes().sort((a, b) => position(a) - position(b))) {
    const node = graph.node(name);
    node.order = filled.get(node.rank) ?? 0;
    filled.set(node.rank, node.order + 1);
  }
}

/** A line that bends only between ranks, and its arrowhead. */
function curve(start, crossings, end, across) {
  const ahead = ({ x, y }, distance, sideways = 0) =>
    across ? { x: x + distance, y: y + sideways } : { x: x + sideways, y: y - distance };
  const at = ({ x, y }) => `${x} ${y}`;
  const bend = (from, to) => {
    const reach = Math.abs(across ? to.x - from.x : to.y - from.y) / 2;
    return `C${at(ahead(from, reach))} ${at(ahead(to, -reach))} ${at(to)}`;
  };
  let line = `M${at(start)}`;
  let last = start;
  for (const crossing of crossings) {
    line += bend(last, ahead(crossing, -crossing.depth / 2));
    last = ahead(crossing, crossing.depth / 2);
    line += `L${at(last)}`;
  }
  return {
    line: line + bend(last, ahead(end, -8)),
    head: `M${at(ahead(end, -1))}L${at(ahead(end, -9, 4))}L${at(ahead(end, -9, -4))}z`,
  };
}
