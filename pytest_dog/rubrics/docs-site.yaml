# Each goal is a pytest test. Reword them until they say what you mean by good.
title: Docs that answer the reader's question
target: $target  # relative to this file

all:
  pages:
    # One copy of the goals below for each page, so the first run costs four judgments a page.
    # After that, only the pages that you edit are judged again.
    each: $target
    # context: style-guide.md  # a file that judges may consult, but do not judge
    all:
      # A sentence is a goal. A model judges it, and sees no other goal.
      purpose: Its title or its opening lines make clear what this page covers.
      steps: >-
        Wherever the page tells the reader to do something, it gives the exact command,
        setting or action, or links to it. A page with no instructions passes.
      finished: >-
        The page has no TODO, empty section or "coming soon",
        and no two statements on it contradict each other.

      # A soft goal gives advice. It is reported, and never fails the gate.
      examples:
        constraint: soft
        instruction: >-
          The main thing that the page teaches is shown in an example. Variants and lists
          for reference need none, and a page that teaches no task passes.
      phrases: {script: slop-phrases, constraint: soft}  # a script needs no model

  # Without `each`, a goal is judged once, on all the pages together.
  way-in:
    constraint: soft
    sample: true  # the judge may pass this without reading every page
    instruction: Some page takes a newcomer from nothing to a first working result.
