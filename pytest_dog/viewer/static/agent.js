// The tab for `dog goal`: an agent's outcome, plan, tasks and reports.
"use strict";

/** The goal module's words, and the state that each is drawn as. */
const DRAWN_AS = {
  active: "queued",
  waiting: "waiting",
  paused: "waiting",
  completed: "success",
  cleared: "cancelled",
  blocked: "failure",
  in_progress: "running",
  pending: "waiting",
  cancelled: "cancelled",
  baseline: "written",
  advanced: "success",
  unchanged: "waiting",
  regressed: "failure",
};
const NEEDS = {
  question: "a question",
  paused: "paused",
  budget: "budget spent",
  stalled: "no progress",
  consent: "the gate was changed",
  review: "a goal to decide",
};
const TASK_ORDER = ["blocked", "in_progress", "pending", "completed", "cancelled"];

const wordBadge = (word) => badge(DRAWN_AS[word], word.replace("_", " "));

/** The goal with that id. For "current": one that needs its user, or else a current one. */
function chosenAgentGoal({ goals }, id) {
  if (id !== "current") return goals.find(({ overview }) => overview.goal.id === id);
  const find = (test) => goals.find(({ overview }) => test(overview));
  return find((each) => each.needs.length) ?? find((each) => each.current) ?? goals[0];
}

function agentList(found, id) {
  const chosen = chosenAgentGoal(found, id);
  const row = (each) => {
    const { goal, needs } = each.overview;
    const [state, word] = needs.length
      ? ["needs_human", "needs you"]
      : [DRAWN_AS[goal.state], goal.state];
    const outcome = h("span", { title: goal.outcome }, goal.outcome);
    const content = [mark(state), outcome, h("small", {}, word)];
    return placeRow({ agent: goal.id }, each === chosen, content);
  };
  return paged("agent goals", "ul.runs", found.goals, row, 30);
}

function needRow({ why, since, text, command }) {
  return h(
    "li",
    {},
    badge("needs_human", NEEDS[why] ?? why),
    since && quiet("since ", moment(since)),
    prose(text),
    h("p", {}, code(command)),
  );
}

function agentSheet(found, id) {
  const chosen = chosenAgentGoal(found, id);
  const notes = [...found.unreadable, ...(chosen?.overview.damaged ?? [])].map((note) =>
    h("p.note", {}, note),
  );
  if (!chosen && id !== "current")
    return [notes, welcome(`There is no goal ${id} here`, "Choose one from the list.")];
  const create = 'dog goal create "OUTCOME" --gate GRAPH';
  if (!chosen) return [notes, welcome("No agent has a goal here", "Give one a goal with", create)];
  const { overview, later, account, budget, actors } = chosen;
  const { goal, plan, tasks, reports, needs } = overview;
  const check = ({ command, outcome }) => h("li", {}, code(command), ` ${outcome}`);
  const answer = ({ question, text }) => h("li", {}, h("p.quiet", {}, question), prose(text));
  const event = ({ at, what, detail }, number) => [
    moment(at),
    present([`${what} ${actors[number]}`.trim(), detail]).join(": "),
  ];
  const done = tasks.filter((task) => task.status === "completed").length;
  const ordered = tasks.toSorted(
    (a, b) => TASK_ORDER.indexOf(a.status) - TASK_ORDER.indexOf(b.status),
  );
  return h(
    "article",
    {},
    written("h1.prose", goal.outcome),
    h("p.badges", {}, wordBadge(goal.state), quiet(`${goal.id} · owner ${goal.owner} · ${budget}`)),
    notes,
    section("You are needed", paged("needs", "ol.entries.needs", needs, needRow)),
    goal.wait?.on === "tasks" &&
      section("Waiting for tasks", h("p", {}, goal.wait.tasks.join(", "))),
    section("Outcome", prose(goal.summary)),
    section("Criteria", bullets("criteria", goal.criteria)),
    section("Gate", goal.gate && gateLines(goal.gate), later && laterRun(later)),
    section("Checks", paged("checks", "ul.plain", goal.checks, check)),
    section("Account", bullets("account", account)),
    section(
      `Tasks: ${figure(done)} of ${figure(tasks.length)} completed`,
      tasks.length > 0 && table("tasks", ["Status", "Task"], ordered, taskRow),
    ),
    section("Plan", plan && h("pre", {}, plan)),
    section("Reports", paged("reports", "ol.entries", reports.toReversed(), reportRow, 10)),
    section("Your answers", paged("answers", "ol.entries", goal.answers, answer)),
    drawer("Events", facts(goal.events.map(event))),
  );
}

function gateLines({ graph, last }) {
  if (!last) return h("p", {}, code(graph), " has not been run whole yet.");
  const blocker = ({ goal, state }) => {
    const content = [mark(state in STATES ? state : "error"), h("b", {}, goal)];
    return h("li", {}, runLink({ graph, run: last.runId, goal }, content));
  };
  const answer = last.passed ? badge("success") : badge("failure", "did not pass");
  return [
    h("p.badges", {}, answer, runLink({ graph, run: last.runId }, graph), quiet(moment(last.at))),
    paged("blockers", "ul.goals", last.blockers, blocker, 20),
  ];
}

function laterRun({ id, path, state, answer, started }) {
  const run = runLink({ graph: path, run: id }, "A later run");
  return h("p.badges", {}, badge(state, answer), run, quiet(moment(started)));
}

function taskRow(task) {
  return h(
    "tr",
    {},
    h("td", {}, wordBadge(task.status)),
    h(
      "td",
      {},
      h("b", {}, task.title),
      h("p.quiet", {}, code(task.id), task.assignee && ` · ${task.assignee}`),
      prose(task.description),
      prose(task.summary),
      bullets(`evidence ${task.id}`, task.evidence),
      task.dependsOn.length > 0 && h("p.quiet", {}, `After ${task.dependsOn.join(", ")}`),
    ),
  );
}

function reportRow(report) {
  const lists = [
    ["Completed", report.completed],
    ["Evidence", report.evidence],
    ["Blockers", report.blockers],
    ["Next", report.nextSteps],
  ];
  return h(
    "li",
    {},
    wordBadge(report.progress),
    quiet(`Report ${report.version}, `, moment(report.at)),
    prose(report.summary),
    facts(lists.map(([name, items]) => [name, bullets(`${name} ${report.version}`, items)])),
  );
}
