"""An unchanged gate on pages with includes: beside plain pages, and on ten times as many.

It prints Markdown, and exits 1 if a target is missed. Times are CPU times.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from environments import clean_environ
from measuring import Targets, in_turns, machine, measure
from scripted import scripted_judge
from workloads import page

PAGES, ROUNDS = 500, 7
#: The pages take these kinds in turn.
DIRECTIVES = {
    ".md": '--8<-- "parts/{}"',
    ".mdx": "import Part{1} from '../parts/{0}'\n\n<Part{1} />",
    ".rst": ".. include:: ../parts/{}",
    ".adoc": "include::../parts/{}[]",
    ".tex": "\\input{{parts/{}}}",
}


def write_site(folder, count, *, includes):
    """Each page has a part of its own and a shared one, included or else written out."""
    (folder / "docs").mkdir(parents=True)
    (folder / "parts").mkdir()
    (folder / "pytest.ini").touch()
    (folder / "g.dog.yaml").write_text("each: docs/*\ninstruction: It is clear.\n")
    for number in range(count):
        suffix = [*DIRECTIVES][number % len(DIRECTIVES)]
        blocks = [page(number, 2000)]
        for index, (name, seed) in enumerate(((number, count + number), ("shared", -1))):
            text, name = page(seed, 1000), f"{name}{suffix}"
            if includes:
                (folder / "parts" / name).write_text(text)
            blocks.append(DIRECTIVES[suffix].format(name, index) + "\n" if includes else text)
        (folder / f"docs/{number}{suffix}").write_text("\n".join(blocks))
    return folder


def main():
    hardware, targets = machine(), Targets()
    with tempfile.TemporaryDirectory() as scratch, scripted_judge() as judge:
        top = Path(scratch).resolve()
        environ = clean_environ(top / "home", DOG_MODEL="scripted", OPENAI_BASE_URL=judge.url)
        gate = partial(measure, [sys.executable, "-m", "pytest", "-q"], environ=environ)
        runs = {}
        for count, includes in ((PAGES, False), (PAGES, True), (10 * PAGES, True)):
            site = write_site(top / f"{count}-{includes}", count, includes=includes)
            gate(site, prints=f"{count:,} judged")
            runs[site] = partial(gate, site, prints=f"{count:,} inherited")
        plain, few, many = (cost.cpu for cost in in_turns(ROUNDS, runs).values())
    what = f"{PAGES} pages with two includes each, unchanged"
    targets.at_most(what, f"{few:.2f} s; plain pages {plain:.2f} s", few / plain, 1.5)
    what = f"{10 * PAGES:,} such pages"
    targets.at_most(what, f"{many:.2f} s; {PAGES} pages {few:.2f} s", many / few, 10)
    print(targets, f"{hardware}.", sep="\n")
    return targets.missed


if __name__ == "__main__":
    sys.exit(main())
