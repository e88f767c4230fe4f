// The address, which says what is shown, and whether the page moves on to new runs.
"use strict";

/** A `graph` with a `run`, a `revision` or an `agent`; and a `view` and a `goal` within those. */
const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

const href = (place) =>
  `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;

/** A saved page is written again for each session, so its addresses name no run. */
function placeOf({ path, digest, run }) {
  return run ? { graph: path, run: source.live && run.id } : { revision: digest };
}

/** The address of what is shown now, with some changes. */
const within = (changes) =>
  href({ ...placeOf(app.graph), view: app.view, goal: app.selected, ...changes });

/**
 * Whose new runs the page moves on to: those of "all" graphs, of this "graph", or none (null).
 * The browser's history keeps this, and the address does not. So a reload goes on following, and a
 * bookmark opens the very run that was shown.
 */
function following(place) {
  if (history.state) return history.state.follows;
  if (place.revision) return null;
  if (!place.run) return place.graph ? "graph" : "all";
  return place.run === app.graph?.run?.id ? app.follows : null;
}

function remember(place, follows) {
  if (href(place) !== location.hash || follows !== history.state?.follows)
    history.replaceState({ follows }, "", href(place));
}

/** `key` lets `fill` keep the focus on it. */
const link = (address, key, attributes, ...content) =>
  h("a", { href: address, "data-key": key, ...attributes }, content);

const goalLink = (id, ...content) =>
  link(within({ goal: id }), `goal ${id}`, { "data-goal": id }, content.length ? content : id);

/** A row of the side bar. */
const placeRow = (place, isCurrent, ...content) =>
  h("li", {}, link(href(place), href(place), { "aria-current": isCurrent && "page" }, content));

/** A saved page holds no other run to link to. */
const runLink = (place, ...content) =>
  source.live ? link(href(place), href(place), {}, content) : h("span", {}, content);
