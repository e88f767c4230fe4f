# Each goal is a pytest test. Reword them until they say what you mean by good.
title: A design that can be reviewed
target: $target  # relative to this file; every goal below inherits it

# Judged last, on the whole document, unless a goal below has already failed it.
instruction: >-
  The design answers the problem that the document states: each stated goal or
  requirement is met by some part of it, or is openly left for later.

all:
  # A sentence is a goal. A model judges it, and sees no other goal.
  problem: >-
    The document says what is wrong or missing today and who is affected,
    in terms that do not assume the proposed solution.
  proposal: >-
    The proposal says which parts change and how they will behave,
    and shows this on at least one concrete example, interface or diagram.
  alternatives: At least one other approach is described, with the specific reason it was not chosen.
  costs: The document names at least one specific drawback or way to fail of the design it chose.

  # A soft goal gives advice. It is reported, and never fails the gate.
  scope:
    constraint: soft
    instruction: The document names something that it deliberately leaves out.
  success:
    constraint: soft
    instruction: The document says what will be measured or observed to tell whether the design worked.
  rollout:
    constraint: soft
    instruction: The document says how the change is introduced, and how or whether it can be undone.
