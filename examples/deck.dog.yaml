# Needs the `documents` extra, and LibreOffice to draw the slides.
title: Every slide makes its point
target: deck.pptx

all:
  slide:
    each: deck.pptx
    per: page  # one judgment a slide, of its text, its notes and its picture
    instruction: >-
      The slide's title is a sentence that makes one point, and the rest of the
      slide supports it. The speaker's notes do not contradict the slide.
      In the picture, no text is cut off or overlaps other text.
