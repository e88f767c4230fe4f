"""When and why a goal needs its user. Every view takes this from here."""

import shlex

from pytest_dog.goal import wording
from pytest_dog.goal.records import DEFAULT_OWNER, AgentGoal, Need, UserWait


def needs_of(goal: AgentGoal) -> list[Need]:
    """What only the user can do for this goal, as far as its record shows."""
    if goal.finished:
        return []
    latest = {event.what: event for event in goal.events}
    owner = "" if goal.owner == DEFAULT_OWNER else f" --owner {goal.owner}"
    needs = []
    if isinstance(goal.wait, UserWait):
        command = f"dog goal answer {goal.wait.id} TEXT{owner}"
        since = latest["asked"].at if "asked" in latest else ""
        needs.append(Need("question", since, goal.wait.question, command))
    resume = f"dog goal resume{owner}"
    if goal.state == "paused" and (pause := latest.get("paused")):
        text = pause.detail or "It was paused, with no reason given."
        needs.append(Need("budget" if pause.by == "budget" else "paused", pause.at, text, resume))
    elif goal.reminders.stalled and (stall := latest.get("stalled")):
        needs.append(Need("stalled", stall.at, stall.detail, resume))
    if (gate := goal.gate) and gate.moved and gate.moved not in gate.worktrees.values():
        text = "\n".join(wording.moved_lines(gate.moved))
        needs.append(Need("consent", gate.moved_since, text, f"dog goal consent{owner}"))
    for tree, moved in gate.worktrees.items() if gate else ():
        text = "\n".join([f"in the worktree {tree}", *wording.moved_lines(moved)])
        since = gate.moved_since if gate and moved == gate.moved else ""
        command = f"dog goal consent --project {shlex.quote(tree)}{owner}"
        needs.append(Need("consent", since, text, command))
    if gate and (last := gate.last):
        undecided = [it.goal for it in last.blockers if it.state == "needs_human"]
        text = f"The judge could not decide {wording.names(undecided)}."
        needs += [Need("review", last.at, text, f"dog review {gate.graph}")] if undecided else []
    return needs
