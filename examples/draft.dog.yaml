# This gate is meant to fail. Run it to see what evidence looks like:
#   pytest examples/draft.dog.yaml
title: A draft that is not ready
target: draft.md

all:
  length: {script: word-count, args: {min: 200, max: 1200}}
  phrases: {script: slop-phrases}
  claim: The first paragraph says what the author wants the reader to do or believe.
  numbers: Every figure about speed, time or output says how it was measured.
  sources: Every study, survey or expert that is cited is named, so that a reader could find it.
