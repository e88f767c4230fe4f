// Where the page's data comes from.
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
function savedSource({ runs: saved, notes, heading }) {
  const runs = new Map(saved.map((run) => [run.graph.run.id, run]));
  const ofGoal = (list, id, goal) =>
    runs.get(id)[list][runs.get(id).graph.nodes.findIndex((node) => node.id === goal)];
  const summaries = saved.map(({ graph }) => graph.run);
  const index = {
    graphs: summaries.map((run) => ({ path: run.path, runs: [run], revisions: [] })),
    opening: summaries[0],
    unfinished: summaries.filter((run) => !run.passed),
    notes,
    heading,
  };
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
