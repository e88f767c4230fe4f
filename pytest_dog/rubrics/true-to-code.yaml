# Each goal is a pytest test. Reword them until they say what you mean by good.
title: Docs that are true to the code
target: $target  # relative to this file

all:
  true-to-code:
    # One judgment for each page. Its judge looks things up in the code, and the page is
    # judged again only if it changes, or the result of one of those lookups does.
    each: $current
    context: $code
    instruction: >-
      What the page says of this project agrees with the code in the context: names, signatures,
      options, defaults, behaviour and the examples that use them. Check each such claim in the
      code. Leaving something out is no fault, and that includes a rare exception to a statement
      that holds in ordinary use. Claims about other software do not count.
