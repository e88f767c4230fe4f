# Each goal is a pytest test. Reword them until they say what you mean by good.
title: An incident report that prevents the next one
target: $target  # relative to this file; every goal below inherits it

# Judged last, on the whole report, unless a goal below has already failed it.
instruction: >-
  The times and figures agree throughout the report, and its main cause is met by
  an action, done or planned, or by a stated decision to accept the risk.

all:
  # A sentence is a goal. A model judges it, and sees no other goal.
  impact: >-
    The report says what stopped working, for whom, and for how long.
    It need not count those who were affected.
  timeline: >-
    A timeline, with a time zone, shows when the incident began,
    when and how it was noticed, and when it ended.
  cause: >-
    The report traces the steps from the trigger to the harm, and says why no safeguard
    stopped it, or says what is still unknown. "Human error" is not a cause.
  blameless: >-
    No sentence disparages a person's character or competence, or calls for punishing them.
    Saying what someone did, assumed, missed or forgot is fine.
  actions: >-
    There are follow-up actions, and at least one has a result that someone could check.
    A list of only "be more careful" and "improve monitoring" fails.

  # A soft goal gives advice. It is reported, and never fails the gate.
  owners:
    constraint: soft
    instruction: Every follow-up action that is still open has an owner or a ticket.
  summary:
    constraint: soft
    instruction: The report opens with what broke, why, and whether it is fixed, in one paragraph.
