# Each goal is a pytest test. Reword them until they say what you mean by good.
title: An article worth a reader's time
target: $target  # relative to this file; every goal below inherits it

# Judged last, on the whole article, unless a goal below has already failed it.
instruction: >-
  The article has one main point, which you could state in a sentence.
  Every section serves that point, and the ending follows from what was shown.

all:
  # A sentence is a goal. A model judges it, and sees no other goal.
  opening: >-
    The title and the first few paragraphs make clear which question or problem the
    article takes up. They need not give its answer.
  example: >-
    The main idea is shown on at least one specific case, with details
    (names, values, code or events) that a reader can follow.
  evidence: >-
    Every statistic or measurement comes with its source or with how it was obtained,
    and every cited study or authority is named. "Studies show" and "experts agree" fail.
  no-filler: >-
    No passage is filler: empty praise, generalities that would fit an article on any
    other subject, or a paragraph that only repeats an earlier one. A short sentence
    that leads in, sums up or adds emphasis is fine.

  # A soft goal gives advice. It is reported, and never fails the gate.
  limits:
    constraint: soft
    instruction: The article names a specific objection to its point, or a case where it does not hold.
  phrases: {script: slop-phrases, constraint: soft}  # a script needs no model
