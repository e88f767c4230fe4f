title: Every page follows the style guide
target: handbook

all:
  # One copy of a goal for each page. Edit a page, and only that page is judged again.
  style:
    each: handbook/*.md
    context: style-guide.md  # the judge reads it, but does not judge it
    instruction: >-
      The page follows every numbered rule in style-guide.md.
      For each breach, give the rule's number.
  length:
    each: handbook/*.md
    script: word-count
    args: {min: 80, max: 300}
