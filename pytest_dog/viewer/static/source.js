// Where the page's data comes from, and the address that says what to show.
"use strict";

/** The address names something that is not there. */
class Missing extends Error {}

/** Asks `dog view`. An answer that has not changed is the very object that was given before. */
function serverSource() {
  const last = new Map();
  async function ask(path, query = {}) {
    const url = `api/${path}?${new URLSearchParams(query)}`;
    let response, text;
    try {
      response = await fetch(url);
      text = await response.text();
    } catch {
      throw new Error(
        "dog view does not answer. Start it again on this port, and the page will carry on.",
      );
    }
    if (!response.ok) throw new (response.status === 404 ? Missing : Error)(text);
    if (last.get(path)?.text !== text) last.set(path, { text, value: JSON.parse(text) });
    return last.get(path).value;
  }
  return {
    live: true,
    index: (runs) => ask("index", { runs }),
    scene: (kind, id) => ask(kind, { id }),
    details: (kind, id, goal) => ask(`${kind}/goal`, { id, goal }),
    history: (scene, goal) => ask("history", { path: scene.path, goal }),
    agent: () => ask("agent"),
  };
}

/** Reads the runs that `--dog-html` saved in the page. */
function savedSource(saved) {
  const runs = new Map(saved.map((run) => [run.scene.run.id, run]));
  const ofGoal = (list, id, goal) =>
    runs.get(id)[list][runs.get(id).scene.nodes.findIndex((node) => node.id === goal)];
  const index = saved.map(({ scene }) => ({ path: scene.path, runs: [scene.run], revisions: [] }));
  return {
    live: false,
    index: async () => index,
    async scene(kind, id) {
      if (!runs.has(id)) throw new Missing("This file does not hold that run.");
      return runs.get(id).scene;
    },
    details: async (kind, id, goal) => ofGoal("details", id, goal),
    history: async (scene, goal) => ofGoal("histories", scene.run.id, goal),
  };
}

const saved = JSON.parse(byId("saved").textContent);
const source = saved ? savedSource(saved) : serverSource();

/** What is shown: `graph` (its latest run), `run`, `revision` or `agent`; and `view` and `goal`. */
const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

const href = (place) =>
  `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;

/** The present place with some changes. Choosing within a graph keeps other graphs' runs away. */
function within(changes) {
  const place = route();
  if (!place.run && !place.revision) place.graph ??= app.scene.path;
  return href({ ...place, ...changes });
}

const goalLink = (id, ...content) =>
  h("a", { href: within({ goal: id }), "data-key": `goal ${id}` }, content.length ? content : id);

/** A saved page holds no other run to link to. */
const runLink = (place, ...content) =>
  h(
    source.live ? "a" : "span",
    { href: source.live && href(place), "data-key": href(place) },
    content,
  );
