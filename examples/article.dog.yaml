title: An article worth reading
target: article.md

# Judged last, on the whole article.
instruction: It makes one argument, every section serves it, and the ending says what to do.

all:
  present: {script: file-non-empty}
  length: {script: word-count, args: {min: 600, max: 1200}}
  no-filler: No sentence is empty praise, a bare announcement or a repeat of the one before it.
  fair: It names a specific case in which its own advice falls short.

  substance:
    dependsOn: [present]
    atLeast: 2
    of:
      numbers: Every result comes with the program or the arithmetic that produced it.
      sources: Every study, document or authority that it cites is named or linked.
      example: The main idea is shown on a concrete case, with code that a reader could run.

  # Advice only: a soft goal never fails the gate.
  phrases: {script: slop-phrases, constraint: soft}
