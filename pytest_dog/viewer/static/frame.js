// What surrounds the graph: the list of runs, a run's heading and its tabs.
"use strict";

const MOST_OTHERS = 4;

function welcome(title, words, command) {
  return h(
    "div.welcome",
    {},
    h("h1", {}, title),
    present([words]).map((each) => h("p.quiet", {}, each)),
    command && h("code", {}, command),
  );
}

function tab(name, address, isCurrent, count) {
  const attributes = {
    href: address,
    "data-key": `tab ${name}`,
    "aria-current": isCurrent && "page",
  };
  return h("a.tab", attributes, name, count > 0 && h("span.tag", {}, figure(count)));
}

function sideBar(place, content) {
  const theme = {
    onclick: switchTheme,
    "data-key": "theme",
    "aria-label": "Switch between light and dark",
    title: "Light or dark",
  };
  return [
    h("div.brand", {}, h("b", {}, "pytest-dog"), h("button.theme", theme, "◐")),
    source.live &&
      h(
        "div.tabs",
        {},
        tab("Runs", "#", !place.agent),
        tab("Agent goals", href({ agent: "current" }), Boolean(place.agent)),
      ),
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
  const row = (place, isCurrent, ...content) =>
    h(
      "li",
      {},
      h(
        "a",
        { href: href(place), "data-key": href(place), "aria-current": isCurrent && "page" },
        content,
      ),
    );
  const runRow = (run) =>
    row(
      placeOf({ path: run.path, run }),
      run.id === graph?.run?.id,
      mark(run.state),
      moment(run.started),
      h("small", {}, run.answer),
    );
  const revisionRow = ({ digest, created }) =>
    row(
      { revision: digest },
      !graph?.run && digest === graph?.digest,
      h("code", {}, shortDigest(digest)),
      h("small", {}, moment(created)),
    );
  return graphs.map(({ path, runs, more, revisions }) => {
    const isOpen = graphs.length <= 3 || path === graph?.path;
    return h(
      "section",
      {},
      h(
        "h2",
        {},
        h(
          "a",
          { href: href({ graph: path }), "data-key": path, title: "Follow its latest run" },
          path,
        ),
      ),
      h("ul.runs", {}, runs.slice(0, isOpen ? undefined : 1).map(runRow)),
      isOpen &&
        more &&
        h("button.more-rows", { onclick: showOlder, "data-key": `older ${path}` }, "Older runs"),
      isOpen &&
        revisions.length > 0 &&
        drawer(
          counted(revisions.length, "revision"),
          paged(path, "ul.runs", revisions, revisionRow, 10),
          `revisions ${path}`,
        ),
    );
  });
}

/** Says whether the page moves on to new runs, with the way to change that. */
function followingNote({ path }, follows, selected) {
  if (!follows)
    return [
      "Staying on this run. ",
      h("a", { href: href({ graph: path }), "data-key": "follow" }, "Follow new runs"),
    ];
  const isGeneral = follows === "all" && !selected;
  return [
    isGeneral ? "Following new runs. " : "Following this graph's new runs. ",
    h("button.link", { onclick: stay, "data-key": "follow" }, "Stay on this one"),
  ];
}

/** Other graphs' latest runs, or this graph's later one, that have not passed. */
function otherGraphs(runs, shown) {
  const link = ({ path, state, answer }) =>
    h(
      "a",
      { href: href({ graph: path }), "data-key": `also ${path}` },
      mark(state),
      `${path === shown ? "its latest run" : path}: ${answer}`,
    );
  const more = runs.length - MOST_OTHERS;
  return (
    runs.length > 0 &&
    h(
      "p.others",
      {},
      h("span.quiet", {}, "Also"),
      runs.slice(0, MOST_OTHERS).map(link),
      more > 0 && h("span.quiet", {}, `and ${figure(more)} more`),
    )
  );
}

function heading(graph, index, follows, selected) {
  const { run, nodes } = graph;
  const took =
    nodes.length > 0 && run?.finished && duration(secondsOf(run.finished) - secondsOf(run.started));
  const line = (selector, ...parts) =>
    present(parts).length > 0 &&
    h(
      selector,
      {},
      present(parts).map((part) => h("span", {}, part)),
    );
  const share = ([state, count]) => h("span", { "data-state": state, style: { flexGrow: count } });
  const step = ({ why, command }) => h("li", {}, `${why}: `, h("code", {}, command));
  return [
    h(
      "div.title",
      {},
      written("h1", graph.title),
      run && h("span", { id: "answer" }, badge(run.state, run.answer)),
      run &&
        source.live &&
        h("p.quiet", { id: "following" }, followingNote(graph, follows, selected)),
    ),
    line(
      "p.about",
      h("code", {}, graph.path),
      run ? moment(run.started) : `revision ${shortDigest(graph.digest)}`,
      took,
    ),
    line(
      "p.about",
      nodes.length > 0 && counted(nodes.length, "goal") + (run ? `: ${tallyWords(nodes)}` : ""),
      graph.counts,
    ),
    otherGraphs(
      index.unfinished.filter((other) => other.id !== run?.id),
      graph.path,
    ),
    [...new Set([...graph.notes, ...(index.notes ?? [])])].map((note) => h("p.note", {}, note)),
    graph.steps.length > 0 &&
      h("ul", { id: "steps", "aria-label": "Next steps" }, graph.steps.map(step)),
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
