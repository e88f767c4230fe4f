# Each goal is a pytest test. Reword them until they say what you mean by good.
title: A README that gets a stranger started
target: $target  # relative to this file; every goal below inherits it

all:
  # A sentence is a goal. A model judges it, and sees no other goal.
  what-it-is: >-
    The first paragraph of prose says what the project is and what it does for its user.
    Praise alone ("fast, modern, powerful") does not count.
  install: >-
    The README gives the exact command or steps that install the project,
    or links to a page that it says has them.
  first-use: >-
    The README shows at least one complete use, as a command, code or steps that a
    newcomer could copy, and shows or says what the result is.
  no-leftovers: >-
    Nothing is left unfinished: no TODO, empty section or text from a project template.
    Placeholders that the reader is meant to fill in are fine.

  # A soft goal gives advice. It is reported, and never fails the gate.
  claims:
    constraint: soft
    instruction: >-
      Every claim to be faster, smaller or safer than an alternative
      comes with a figure, a reason or a link to the evidence.
  limits:
    constraint: soft
    instruction: The README names something the project does not do, or a case that it does not suit.
  phrases: {script: slop-phrases, constraint: soft}  # a script needs no model
