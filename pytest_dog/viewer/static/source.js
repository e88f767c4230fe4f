// Where the page's data comes from, and the address that says what to show.
"use strict";

/** The address names something that is not there. */
class NotFound extends Error {}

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
    if (!response.ok) throw new (response.status === 404 ? NotFound : Error)(text);
    if (last.get(path)?.text !== text) last.set(path, { text, value: JSON.parse(text) });
    return last.get(path).value;
  }
  return {
    live: true,
    index: (runs) => ask("index", { runs }),
    graph: (kind, id) => ask(kind, { id }),
    details: (kind, id, goal) => ask(`${kind}/goal`, { id, goal }),
    history: (graph, goal) => ask("history", { path: graph.path, goal }),
    agent: () => ask("agent"),
  };
}

/** Reads the runs that `--dog-html` saved in the page. */
function savedSource(saved) {
  const runs = new Map(saved.map((run) => [run.graph.run.id, run]));
  const ofGoal = (list, id, goal) =>
    runs.get(id)[list][runs.get(id).graph.nodes.findIndex((node) => node.id === goal)];
  const index = saved.map(({ graph }) => ({ path: graph.path, runs: [graph.run], revisions: [] }));
  return {
    live: false,
    index: async () => index,
    async graph(kind, id) {
      if (!runs.has(id)) throw new NotFound("This file does not hold that run.");
      return runs.get(id).graph;
    },
    details: async (kind, id, goal) => ofGoal("details", id, goal),
    history: async (graph, goal) => ofGoal("histories", graph.run.id, goal),
  };
}

const source = DATA.saved ? savedSource(DATA.saved) : serverSource();

/** What is shown: `graph` (its latest run), `run`, `revision` or `agent`; and `view` and `goal`. */
const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

const href = (place) =>
  `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;

/** The present place with some changes. Choosing within a graph keeps other graphs' runs away. */
function within(changes) {
  const place = route();
  if (!place.run && !place.revision) place.graph ??= app.graph.path;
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
