# Each goal is a pytest test. Reword them until they say what you mean by good.
# PDF and PowerPoint files need the `documents` extra; LibreOffice draws PowerPoint slides.
title: A deck that makes its case
target: $target  # relative to this file

all:
  # A sentence is a goal. A model judges it on the whole deck, and sees no other goal.
  point: The first three slides say what the audience should learn, decide or do.
  ending: >-
    The deck closes on a specific conclusion, decision or next step.
    Slides of thanks, questions or appendices after that do not count.

  slides:
    # One copy of the goals below for each slide. Only slides that you edit are judged again.
    each: $target
$per    all:
      legible: No text on the slide is cut off, hidden, or overlaps other text.
      figures: >-
        Every chart or table says what it measures and in what unit, and agrees with
        the slide's title. A slide with no chart or table passes.

      # A soft goal gives advice. It is reported, and never fails the gate.
      headline:
        constraint: soft
        instruction: >-
          The title states the slide's one point ("Costs fell in March"), not its topic ("Costs").
          Cover, agenda, divider and closing slides pass.
