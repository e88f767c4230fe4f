# Each goal is a pytest test. Reword them until they say what you mean by good.
title: An incident report that prevents the next one
target: $target  # relative to this file; every goal below inherits it

# Judged last, on the whole report, unless a goal below has already failed it.
instruction: >-
  The times and figures agree throughout the report, and each cause that it names
  is met by an action or by a stated decision to accept the risk.

all:
  # A sentence is a goal. A model judges it, and sees no other goal.
  impact: >-
    The report says who was affected, what they saw and for how long,
    with a count or a share, or says why that is not known.
  timeline: >-
    A timeline, with a time zone, shows when the incident began,
    when and how it was noticed, and when it ended.
  cause: >-
    The report traces the steps from the trigger to the harm, and says why no safeguard
    stopped it, or says what is still unknown. "Human error" is not a cause.
  blameless: >-
    No sentence blames a person's character, care or competence.
    Saying what someone did, and what they knew then, is fine.
  actions: >-
    There are follow-up actions, and each has an owner and a result that someone could check.
    "Be more careful" and "improve monitoring" fail.

  # A soft goal gives advice. It is reported, and never fails the gate.
  dates:
    constraint: soft
    instruction: Every follow-up action that is still open has a due date or a ticket.
  summary:
    constraint: soft
    instruction: The report opens with what broke, why, and whether it is fixed, in one paragraph.
