// Draws the graph, and moves about in it.
"use strict";

class Canvas {
  /** `redraw` is called after the reader has folded or unfolded something. */
  constructor(element, redraw) {
    this.element = element;
    this.redraw = redraw;
    this.reset();
    element.addEventListener("keydown", (event) => this.onKey(event));
    element.addEventListener("pointermove", (event) => {
      if (event.buttons === 1 && event.pointerType === "mouse")
        element.scrollBy(-event.movementX, -event.movementY);
    });
    element.addEventListener(
      "wheel",
      (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 150));
      },
      { passive: false },
    );
    new ResizeObserver(() => this.layout && this.rescale()).observe(element);
  }

  reset() {
    this.folding = new Folding();
    this.shape = this.layout = this.chosenScale = this.anchor = null;
  }

  /** Starts afresh on the same graph, for another search. */
  refold(tree, selected) {
    this.folding = new Folding();
    this.folding.reveal(tree, selected);
    this.shape = null;
  }

  get room() {
    return { width: this.element.offsetWidth - 2, height: this.element.offsetHeight - 2 };
  }

  /** `matches` are the goals that a search or filter found, if there is one. */
  draw(tree, matches, selected) {
    const drawing = this.folding.drawing(tree, matches, selected);
    this.boxes = new Map(drawing.boxes.map((box) => [box.key, box]));
    if (!drawing.boxes.length) {
      this.shape = this.layout = null;
      return fill(this.element, nothing("No goal matches."));
    }
    for (const box of drawing.boxes) box.width = widthOf(box);
    const shape = JSON.stringify([
      drawing.boxes.map(({ key, width }) => [key, width]),
      drawing.edges.map(({ from, to }) => [from, to]),
    ]);
    const isNew = !this.shape;
    if (shape !== this.shape) [this.shape, this.layout] = [shape, layOut(drawing, this.room)];

    const { width, height, places, curves } = this.layout;
    const found = matches && new Set(matches);
    const lines = drawing.edges.map((edge, index) => {
      const kind = edge.kind + ([edge.from, edge.to].includes(selected) ? ".near" : "");
      const ends = { "data-from": edge.from, "data-to": edge.to };
      const paths = [
        h(`path.edge.${kind}`, { d: curves[index].line, ...ends }),
        h(`path.head.${kind}`, { d: curves[index].head }),
      ];
      return { paths, isPath: edge.kind === "path" };
    });
    const stop = this.boxes.has(selected) ? selected : drawing.boxes[0].key;
    const plane = h(
      "div.plane",
      { style: { width: `${width}px`, height: `${height}px` } },
      h(
        "svg.edges",
        { width, height, "aria-hidden": "true" },
        lines.sort((a, b) => a.isPath - b.isPath).map((line) => line.paths),
      ),
      drawing.boxes.map((box) =>
        boxElement(box, places.get(box.key), {
          isSelected: box.key === selected,
          isTabStop: box.key === stop,
          isDim: found && !found.has(box.node),
          onUnfold: () => this.unfold(box),
        }),
      ),
    );
    const { scrollLeft, scrollTop } = this.element;
    fill(this.element, h("div.frame", {}, plane));
    this.rescale();
    this.element.scrollTo(scrollLeft, scrollTop);
    const first = drawing.boxes.find((box) => (found ? found.has(box.node) : box.node?.origin));
    if (this.anchor || isNew)
      this.bringIntoView(
        [this.anchor, selected, first?.key, stop].find((key) => this.boxes.has(key)),
      );
    this.anchor = null;
  }

  /** Opens or closes a goal, or shows more of a large group. */
  unfold(box) {
    if (box.hidden) this.folding.showMore(box);
    else this.folding.chosen.set(box.key, !box.open);
    this.anchor = box.hidden ? box.hidden[0].id : box.key;
    const keys = [this.anchor, box.key, box.parent];
    this.redraw();
    this.focus(keys.find((key) => this.boxes.has(key)));
  }

  elementOf(key) {
    return this.element.querySelector(`.node[data-key="${CSS.escape(key)}"]`);
  }

  focus(key) {
    this.elementOf(key)?.focus({ preventScroll: true });
    this.bringIntoView(key);
  }

  bringIntoView(key) {
    const box = this.elementOf(key)?.getBoundingClientRect();
    const view = this.element.getBoundingClientRect();
    if (!box) return;
    const shift = (start, end) =>
      box[start] < view[start] || box[end] > view[end]
        ? (box[start] + box[end] - view[start] - view[end]) / 2
        : 0;
    this.element.scrollBy(shift("left", "right"), shift("top", "bottom"));
  }

  rescale() {
    this.scale = this.chosenScale ?? Math.max(LEGIBLE, scaleToFit(this.layout, this.room));
    const frame = this.element.firstChild;
    frame.firstChild.style.transform = `scale(${this.scale})`;
    frame.style.width = `${this.layout.width * this.scale}px`;
    frame.style.height = `${this.layout.height * this.scale}px`;
  }

  zoom(factor) {
    if (!this.layout) return;
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.element;
    const before = this.scale;
    this.chosenScale = Math.max(0.05, Math.min(2, before * factor));
    this.rescale();
    const kept = (scroll, size) => ((scroll + size / 2) * this.scale) / before - size / 2;
    this.element.scrollTo(kept(scrollLeft, clientWidth), kept(scrollTop, clientHeight));
  }

  fit() {
    if (this.layout) this.zoom(scaleToFit(this.layout, this.room) / this.scale);
  }

  onKey(event) {
    const box = this.boxes.get(event.target.dataset.key);
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[
      event.key
    ];
    if (!box || event.altKey || event.ctrlKey || event.metaKey) return;
    if (way) this.focus(this.neighbour(box, way));
    else if (event.key === " " && box.node) box.foldable && this.unfold(box);
    else return;
    event.preventDefault();
  }

  /** The nearest box that way: a parent or child if there is one. */
  neighbour(from, [right, down]) {
    const here = this.layout.places.get(from.key);
    let [best, least] = [from.key, Infinity];
    for (const [key, { x, y }] of this.layout.places) {
      const ahead = (x - here.x) * right + (y - here.y) * down;
      const aside = Math.abs((x - here.x) * down + (y - here.y) * right);
      const isKin = key === from.parent || this.boxes.get(key).parent === from.key;
      const changesRank = this.layout.across === Boolean(right);
      const distance = ahead + 4 * aside + (changesRank && !isKin ? 1e6 : 0);
      if (ahead > 0 && distance < least) [best, least] = [key, distance];
    }
    return best;
  }
}
