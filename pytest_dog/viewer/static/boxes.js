// What one box of the graph says, how wide that makes it, and its element.
"use strict";

const NARROWEST = 112;
const WIDEST = 256;
const ruler = document.createElement("canvas").getContext("2d");
const FONT = getComputedStyle(document.body).fontFamily;

function captionOf({ node, parent, hidden }) {
  if (hidden) return { name: `${figure(hidden.length)} more`, words: tallyWords(hidden) };
  const words =
    present([node.state !== "written" && stateWord(node.state), tagsOf(node)]).join(" · ") ||
    node.title;
  // A copy that `each` made is named by its file, and the goals inside it as they were written.
  if (app.tree.nodes.get(parent)?.rule === "each" && node.name)
    return { name: node.id.slice(parent.length + 1, -1), words, isFile: true };
  return { name: (parent && node.name) || node.id, words };
}

/** In steps, so that the graph seldom moves as a run goes on. */
function widthOf(box) {
  const measure = (font, text = "") =>
    Object.assign(ruler, { font: `${font} ${FONT}` }).measureText(text).width;
  const { name, words } = captionOf(box);
  const needed =
    Math.max(measure("600 13.5px", name), measure("11.5px", words)) + (box.node ? 52 : 28);
  return Math.max(NARROWEST, Math.min(WIDEST, Math.ceil(needed / 16) * 16));
}

/** `onUnfold` is for a click on a goal's rule, or on a box that stands for several goals. */
function boxElement(box, { x, y, width, height }, { isSelected, isTabStop, isDim, onUnfold }) {
  const style = {
    left: `${x - width / 2}px`,
    top: `${y - height / 2}px`,
    width: `${width}px`,
    height: `${height}px`,
  };
  const { name, words, isFile } = captionOf(box);
  const caption = [h(isFile ? "b.file" : "b", {}, h("bdi", {}, name)), h("small", {}, words)];
  const common = { "data-key": box.key, tabindex: isTabStop ? 0 : -1 };
  if (box.hidden) {
    const rest = h("button.node.rest", { ...common, onclick: onUnfold, title: words }, caption);
    return h("div.box", { style }, rest);
  }

  const { node } = box;
  const classes = present([
    node.blocking && "blocking",
    node.origin && "origin",
    node.excused && "excused",
    box.foldable && !box.open && "folded",
    isDim && "dim",
  ]);
  const attributes = {
    ...common,
    href: within({ goal: node.id }),
    draggable: "false",
    title: present([node.id, node.title, node.reason]).join("\n"),
    "aria-label": present([node.id, node.rule, words, node.blocking && "blocks the gate"]).join(
      ", ",
    ),
    "aria-current": isSelected && "true",
    "data-state": node.state,
  };
  const rule = node.rule?.replace("atLeast", "at least");
  const toggle = {
    tabindex: -1,
    "aria-expanded": String(box.open),
    "aria-label": `Children of ${node.id}`,
    onclick: onUnfold,
  };
  return h(
    "div.box",
    { style },
    h(["a.node", ...classes].join("."), attributes, mark(node.state), caption),
    box.foldable
      ? h("button.rule", toggle, box.open ? rule : `${rule} +${figure(node.children.length)}`)
      : rule && h("span.rule", {}, rule),
  );
}
