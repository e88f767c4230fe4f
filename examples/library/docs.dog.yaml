title: The manual is true to the code
each: docs/*.md
context: patience/*.py
instruction: >-
  What the page says of the library's names, defaults and behaviour is true of the source code.
