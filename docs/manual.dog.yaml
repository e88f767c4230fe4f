# The gate on this project's own README and manual. `make docs-gate` runs it offline, from the
# verdicts in manual.dog.lock. After an edit to a page or to the code that its judge looked up,
# have it judged and recorded again:
#   pytest docs/manual.dog.yaml --dog-record
title: The manual is short, plain, honest and true to the code
target: [../README.md, '**/*.md']

all:
  phrases:
    each: [../README.md, '**/*.md']
    script: slop-phrases
    # scripts.md gives it as an example of what this script finds.
    args: {allow: [delve]}
  length:
    each: '**/*.md'
    script: word-count
    args: {max: 2000}

  true-to-code:
    each: [../README.md, '**/*.md', '!performance.md']
    context:
      - ../pytest_dog
      - '!../pytest_dog/viewer/static/vendor'
      - '!../pytest_dog/viewer/static/page.html'
      - ../examples/workflows
      - ../action.yml
      - ../.pre-commit-hooks.yaml
      - ../pyproject.toml
      - ../Makefile
    instruction: >-
      What the page says of pytest-dog agrees with the code in the context: commands, options,
      settings, defaults, limits and behaviour. Check each such claim in the code. Leaving something
      out is no fault, and that includes a rare exception to a statement that holds in ordinary use.
      Measured figures, claims about other software and claims about files that are not in the
      context do not count.

  readme:
    target: ../README.md
    all:
      readme-length: {script: word-count, args: {max: 900}}
      first-screen: >-
        The text before its first second-level heading tells a programmer who has never heard of
        the project what it is for, shows an input and the output that it gives, and gives the
        commands that install and run it, with what they need.
      honest: >-
        It says that the examples' model verdicts are recorded rather than judged live, and how to
        get live ones. It says what the project has been tested on and what has not been tried,
        and no other sentence claims to have tried one of those things.

  timeless: >-
    Every page describes the product as it is now. None tells the story of its development (an
    earlier version, a mended bug, who did what or when), or relies on something that a reader
    with only the repository and the public web cannot open, such as a ticket, a conversation,
    private notes or a path on an author's machine. These do not count: statements of what has or
    has not been tested or measured, and on what; dates and names in sample output; example paths;
    and other software that it names, works with or is compared with.
