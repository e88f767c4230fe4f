"""The pages and rubrics that every tool judges. They are the same on every run."""

import random
from dataclasses import dataclass

AT_ONCE = 16
PAGE_BYTES = 8192
RUBRICS = {
    "clear": "A newcomer can follow it without knowing the product.",
    "no-slop": "No filler, stock phrases or sentences that could be cut without loss.",
    "numbers": "Claims about speed or cost come with a measured figure.",
    "sources": "Facts taken from elsewhere name their source.",
    "example": "The main idea is shown on a concrete example.",
    "terms": "Each thing has one name, and terms are explained where first used.",
    "order": "Steps come in the order in which the reader must take them.",
    "tone": "It addresses the reader plainly, without boasting or apology.",
}
_WORDS = """the a of to in and each when before after server reader cache page request release
setting folder backup query index writes keeps reads sends checks holds fails starts returns slow
small stored empty remote first later twice only never""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Workload:
    goals: int
    #: The seconds that the judge takes for each reply.
    delay: float = 0.0

    @property
    def ideal(self):
        return -(-self.goals // AT_ONCE) * self.delay

    @property
    def pages(self):
        return self.goals // len(RUBRICS)

    def __str__(self):
        replies = f"{self.delay:g} s" if self.delay else "instant"
        return f"{self.goals:,} goals, {replies} replies"


def page(number, size=PAGE_BYTES):
    dice = random.Random(number)
    text = f"# Page {number}\n"
    while len(text) < size:
        lines = (" ".join(dice.choices(_WORDS, k=14)).capitalize() + "." for _ in range(5))
        text += "\n" + "\n".join(lines) + "\n"
    return text[: size - 1] + "\n"


def write_pages(folder, count, size=PAGE_BYTES):
    (folder / "pages").mkdir(parents=True)
    for number in range(count):
        (folder / f"pages/{number:05}.md").write_text(page(number, size))
