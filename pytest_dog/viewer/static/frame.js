// What surrounds the graph: the list of runs, a run's heading and its tabs.
"use strict";

const MOST_OTHERS = 4;

function welcome(title, words, command) {
  const lines = present([words]).map((each) => h("p.quiet", {}, each));
  return h("div.welcome", {}, h("h1", {}, title), lines, code(command));
}

function tab(name, address, isCurrent, count) {
  const attributes = { class: "tab", "aria-current": isCurrent && "page" };
  return link(address, `tab ${name}`, attributes, name, count > 0 && tag(figure(count)));
}

function sideBar(place, content) {
  const theme = {
    onclick: switchTheme,
    "data-key": "theme",
    "aria-label": "Switch between light and dark",
    title: "Light or dark",
  };
  const tabs = [
    tab("Runs", "#", !place.agent),
    tab("Agent goals", href({ agent: "current" }), Boolean(place.agent)),
  ];
  return [
    h("div.brand", {}, h("b", {}, "pytest-dog"), h("button.theme", theme, "◐")),
    source.live && h("div.tabs", {}, tabs),
    content,
  ];
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function graphList({ graphs }, graph, showOlder) {
  const runRow = (run) => {
    const content = [mark(run.state), moment(run.started), h("small", {}, run.answer)];
    return placeRow(placeOf({ path: run.path, run }), run.id === graph?.run?.id, content);
  };
  const revisionRow = ({ digest, created }) => {
    const content = [code(shortDigest(digest)), h("small", {}, moment(created))];
    return placeRow({ revision: digest }, !graph?.run && digest === graph?.digest, content);
  };
  return graphs.map(({ path, runs, more, revisions }) => {
    const isOpen = graphs.length <= 3 || path === graph?.path;
    const name = link(href({ graph: path }), path, { title: "Follow its latest run" }, path);
    const older = { onclick: showOlder, "data-key": `older ${path}` };
    const list = paged(path, "ul.runs", revisions, revisionRow, 10);
    return h(
      "section",
      {},
      h("h2", {}, name),
      h("ul.runs", {}, runs.slice(0, isOpen ? undefined : 1).map(runRow)),
      isOpen && more && h("button.more-rows", older, "Older runs"),
      isOpen && drawer(counted(revisions.length, "revision"), list, `revisions ${path}`),
    );
  });
}

/** Says whether the page moves on to new runs, with the way to change that. */
function followingNote({ path }, follows, selected) {
  if (!follows)
    return ["Staying on this run. ", link(href({ graph: path }), "follow", {}, "Follow new runs")];
  const isGeneral = follows === "all" && !selected;
  return [
    isGeneral ? "Following new runs. " : "Following this graph's new runs. ",
    h("button.link", { onclick: stay, "data-key": "follow" }, "Stay on this one"),
  ];
}

/** Other graphs' latest runs, or this graph's later one, that have not passed. */
function otherGraphs(unfinished, shown) {
  const runs = unfinished.filter((other) => other.id !== shown.run?.id);
  const links = runs.slice(0, MOST_OTHERS).map(({ path, state, answer }) => {
    const name = path === shown.path ? "its latest run" : path;
    return link(href({ graph: path }), `also ${path}`, {}, mark(state), `${name}: ${answer}`);
  });
  const more = runs.length > MOST_OTHERS && quiet(`and ${figure(runs.length - MOST_OTHERS)} more`);
  return runs.length > 0 && h("p.others", {}, quiet("Also"), links, more);
}

function heading(graph, index, follows, selected) {
  const { run, nodes, steps } = graph;
  const hasGoals = nodes.length > 0;
  const took =
    hasGoals && run?.finished && duration(secondsOf(run.finished) - secondsOf(run.started));
  const when = run ? moment(run.started) : `revision ${shortDigest(graph.digest)}`;
  const goals = hasGoals && counted(nodes.length, "goal") + (run ? `: ${tallyWords(nodes)}` : "");
  const about = (...parts) => {
    const spans = present(parts).map((part) => h("span", {}, part));
    return spans.length > 0 && h("p.about", {}, spans);
  };
  const share = ([state, count]) => h("span", { "data-state": state, style: { flexGrow: count } });
  const step = ({ why, command }) => h("li", {}, `${why}: `, code(command));
  const status = run && [
    h("span", { id: "answer" }, badge(run.state, run.answer)),
    source.live && h("p.quiet", { id: "following" }, followingNote(graph, follows, selected)),
  ];
  return [
    h("div.title", {}, written("h1", graph.title), status),
    about(code(graph.path), when, took),
    about(goals, graph.counts),
    otherGraphs(index.unfinished, graph),
    [...new Set([...graph.notes, ...(index.notes ?? [])])].map((note) => h("p.note", {}, note)),
    steps.length > 0 && h("ul", { id: "steps", "aria-label": "Next steps" }, steps.map(step)),
    run && h("div.shares", { "aria-hidden": "true" }, tally(nodes).map(share)),
  ];
}

/** The view that is `asked` for, if there is one. A writer is shown any findings first. */
function viewOf(graph, asked) {
  if (!graph.run) return "graph";
  if (["findings", "graph", "timeline", "changes"].includes(asked)) return asked;
  return graph.findings.length ? "findings" : "graph";
}

function viewTabs(graph, current) {
  const viewTab = (name, view, count) => tab(name, within({ view }), view === current, count);
  return [
    graph.run && viewTab("Findings", "findings", graph.findings.length),
    viewTab("Graph", "graph"),
    graph.run && viewTab("Timeline", "timeline"),
    graph.run && viewTab("Changes", "changes", graph.changes?.length),
  ];
}
