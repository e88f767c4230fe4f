// Building blocks. Text enters the page only here, and only as text nodes and attribute values.
"use strict";

const byId = (id) => document.getElementById(id);

/** What Python wrote into the page: the `states` in order, and any `saved` runs. */
const DATA = JSON.parse(byId("data").textContent);

/** An element from "tag.class", attributes (or on… listeners), and children that may be missing. */
function h(selector, attributes, ...children) {
  const [kind, ...classes] = selector.split(".");
  const element = ["svg", "path"].includes(kind)
    ? document.createElementNS("http://www.w3.org/2000/svg", kind)
    : document.createElement(kind);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== undefined && value !== null && value !== false)
      element.setAttribute(name, value);
  }
  for (const child of present(children)) element.append(child);
  return element;
}

const present = (items) => items.flat(Infinity).filter(Boolean);

/**
 * Replaces an element's content, and keeps the focus and the open sections that `data-key` names.
 * Content that is the same stays, and so does any text that the reader has selected in it.
 */
function fill(element, ...children) {
  const draft = element.cloneNode();
  draft.append(...present(children));
  const keyed = (parent, key) => parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  for (const summary of element.querySelectorAll("details[open] > summary")) {
    keyed(draft, summary.dataset.key)?.parentNode.toggleAttribute("open", true);
  }
  if (draft.isEqualNode(element)) return;
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...draft.childNodes);
  if (focused) keyed(element, focused)?.focus({ preventScroll: true });
}

const RIGHT_TO_LEFT =
  /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

/**
 * Someone's text, with its line breaks, in the direction of most of its words, or else of `beside`.
 * `dir="auto"` goes by the first word alone, which in Arabic is often a product's Latin name.
 */
function written(selector, text, beside = "") {
  const lean = (text) => {
    const words = text.split(/\s+/).filter((word) => /\p{L}/u.test(word));
    return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length - words.length;
  };
  return h(selector, { dir: (lean(text) || lean(beside)) > 0 ? "rtl" : "auto" }, text);
}

const code = (text) => text && h("code", {}, text);
const tag = (text) => text && h("span.tag", {}, text);
const quiet = (...content) => h("span.quiet", {}, content);
const nothing = (why) => h("p.nothing", {}, why);
const prose = (text) => text && written("p.prose", text);
const bullets = (key, items) => paged(key, "ul.plain", items, (item) => written("li.prose", item));

const RING = "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 1 0 0-13z";
/** Each state's word, and a mark that tells it apart without colour. */
const STATES = {
  error: ["error", "M8 1.8 14.8 13.8H1.2zM8 6.4v3.2M8 11.7v.1"],
  failure: ["failed", "M3.5 3.5l9 9M12.5 3.5l-9 9"],
  needs_human: ["needs a person", "M5 5.3a3 3 0 1 1 4.3 2.8C8.4 8.6 8 9.1 8 10.2M8 13.4v.1"],
  cancelled: ["cancelled", `${RING}M3.5 12.5l9-9`],
  running: ["running", "M8 1.5A6.5 6.5 0 1 1 1.5 8"],
  answered: ["answered", `${RING}M8 8v.1`],
  queued: ["queued", `${RING}M8 4.5V8l2.3 1.5`],
  waiting: ["waiting", "M3 8v.1M8 8v.1M13 8v.1"],
  excused: ["not blocking", "M3.5 3.5l9 9M12.5 3.5l-9 9"],
  known: ["known", `${RING}M5 8h6`],
  partial: ["partial", `${RING}M8 2v12M10.5 3v10M12.5 4v8`],
  success: ["passed", "M2.5 8.5l3.7 3.7 7.3-8"],
  written: ["not run", "M8 4.5a3.5 3.5 0 1 0 0 7a3.5 3.5 0 1 0 0-7z"],
};
const PLURALS = { error: "errors", needs_human: "need a person" };
const STATE_OF_VERDICT = { pass: "success", fail: "failure", inconclusive: "needs_human" };

/** What a goal is counted as: a failure that does not block is not counted as failed. */
const countedAs = (node) => (node.excused ? "excused" : node.state);
const tagsOf = (node) => present([node.role, node.source, node.narrowed]);
const stateWord = (state) => STATES[state][0];

function mark(state) {
  const attributes = { viewBox: "0 0 16 16", "aria-hidden": "true", "data-state": state };
  return h("svg.mark", attributes, h("path", { d: STATES[state][1] }));
}

function badge(state, word = stateWord(state)) {
  return h("span.badge", { "data-state": state }, mark(state), word);
}

/** How many of `nodes` are in each state, worst first. */
function tally(nodes) {
  const counts = new Map(DATA.states.map((state) => [state, 0]));
  for (const node of nodes) counts.set(countedAs(node), counts.get(countedAs(node)) + 1);
  return [...counts].filter(([, count]) => count);
}

const figure = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const stateCount = ([state, count]) =>
  `${figure(count)} ${(count > 1 && PLURALS[state]) || stateWord(state)}`;
const tallyWords = (nodes) => tally(nodes).map(stateCount).join(", ");
const shortDigest = (digest) => digest.replace("sha256:", "").slice(0, 8);

const secondsOf = (iso) => Date.parse(iso) / 1000;

function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

const CLOCK = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

function moment(iso) {
  const time = Date.parse(iso);
  return h("time", { datetime: iso, title: iso }, Number.isNaN(time) ? iso : CLOCK.format(time));
}

function section(title, ...content) {
  return present(content).length > 0 && h("section", {}, h("h3", {}, title), content);
}

/** A section that starts closed. */
function drawer(title, content, key = title) {
  return content && h("details", {}, h("summary", { "data-key": key }, title), content);
}

function facts(pairs) {
  const rows = pairs.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]);
  return rows.some(Boolean) && h("dl", {}, rows);
}

const shownRanges = new Map();

/** The range that was shown, or if that is far from the item at `reach`, one around that item. */
function rangeOf(key, total, step, reach) {
  const last = shownRanges.get(key) ?? { from: 0, to: step, total };
  // A list of another length is a search's, or another run's, and is read from its top.
  const { from, to } = last.total === total || !last.from ? last : { from: 0, to: step };
  if (reach < 0) return { from, to };
  const start = reach - (reach % step);
  if (start > to || start + step < from) return { from: start, to: start + step };
  return { from: Math.min(from, start), to: Math.max(to, start + step) };
}

/**
 * Some of `items`, with buttons for those before and after. `key` remembers which were asked for.
 * The item at index `reach` is always among them.
 */
function paged(key, selector, items, draw, step = 100, reach = -1) {
  if (!items?.length) return null;
  const range = { ...rangeOf(key, items.length, step, reach), total: items.length };
  const rows = (from, to) => items.slice(from, to).map((item, at) => draw(item, from + at));
  const list = h(selector, {}, rows(range.from, range.to));
  const button = (name, onclick) =>
    h("button.more-rows", { "data-key": `${name} ${key}`, onclick });
  const earlier = button("earlier", () => {
    const { from } = range;
    range.from = Math.max(from - step, 0);
    list.prepend(...rows(range.from, from));
    label();
  });
  const more = button("more", () => {
    list.append(...rows(range.to, (range.to += step)));
    label();
  });
  function label() {
    shownRanges.set(key, range);
    earlier.textContent = `Show earlier (${figure(range.from)} left)`;
    earlier.hidden = range.from === 0;
    more.textContent = `Show more (${figure(items.length - range.to)} left)`;
    more.hidden = range.to >= items.length;
  }
  label();
  return [earlier, list, more];
}
