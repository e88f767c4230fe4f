"""Documents of each format, and graphs that are written out goal by goal, at two sizes."""

import base64
import json
import random
import shutil
from functools import partial
from io import BytesIO

from environments import install_dog, programs
from measuring import Invalid, in_turns

WORDS = """the a of to in and that it for with as on by request server budget release customer team
latency quarter figure result change measured rose fell because after before every region""".split()  # noqa: SIM905
INSTALLATION = "documents"
ROOMY_JUDGE = """
[judges.roomy]
model = "scripted"
context_window = 10_000_000
check_truncation = false
"""


def install_with_extra():
    install_dog(INSTALLATION, "[documents]")


def prose(seed, words):
    return " ".join(random.Random(seed).choices(WORDS, k=words)).capitalize() + "."


def chart(seed):
    from PIL import Image, ImageDraw

    image, heights = Image.new("RGB", (640, 400), "white"), random.Random(seed)
    for left in range(20, 620, 50):
        ImageDraw.Draw(image).rectangle((left, heights.randrange(380), left + 35, 390), "navy")
    image.save(file := BytesIO(), "PNG")
    return BytesIO(file.getvalue())


def markdown(path, parts):
    path.write_text("".join(f"## Part {n}\n\n{prose(n, 400)}\n\n" for n in range(parts)))


def html(path, parts):
    links = "".join(f'<li><a href="#{n}">Part {n}</a></li>\n' for n in range(parts))
    body = "".join(
        f"<h2>Part {n}</h2>\n" + f"<p>{prose(n, 48)} <code>a</code> <b>b</b></p>\n" * 8
        for n in range(parts)
    )
    path.write_text(f"<title>Report</title>\n<nav><ul>{links}</ul></nav>\n{body}")


def notebook(path, parts):
    cells = []
    for n in range(parts):
        data = {"image/png": base64.b64encode(chart(n).read()).decode()}
        outputs = [{"output_type": "display_data", "data": data}]
        cells.append({"cell_type": "markdown", "source": prose(n, 200)})
        cells.append({"cell_type": "code", "source": f"plot({n})", "outputs": outputs})
    path.write_text(json.dumps({"nbformat": 4, "cells": cells}))


def word(path, parts):
    import docx

    document = docx.Document()
    for n in range(parts):
        document.add_heading(f"Part {n}").paragraph_format.page_break_before = True
        for paragraph in range(5):
            document.add_paragraph(prose(f"{n}.{paragraph}", 70))
        for cell in document.add_table(3, 3)._cells:
            cell.text = str(n)
    document.save(path)


def deck(path, parts):
    import pptx

    slides = pptx.Presentation()
    for n in range(parts):
        slide = slides.slides.add_slide(slides.slide_layouts[1])
        slide.shapes.title.text = f"Part {n}"
        slide.placeholders[1].text = "\n".join(prose(f"{n}.{line}", 6) for line in range(3))
        slide.shapes.add_picture(chart(n), 2_500_000, 4_000_000, 4_000_000)
        slide.notes_slide.notes_text_frame.text = prose(n, 60)
    slides.save(path)


def pdf(path, parts):
    from pytest_dog.formats import libreoffice

    word(source := BytesIO(), parts)
    path.write_bytes(libreoffice.to_pdf(libreoffice.find(), path.name, ".docx", source.getvalue()))


def _documents(stage, *cases):
    """Each is a file, what makes it and what it is split by. Markdown is the yardstick."""
    usual, gates, cold = 2 if stage.small else 12, {}, {}
    for name, make, per in (("a.md", markdown, "section"), *cases):
        for parts in (usual, 10 * usual):
            (folder := stage.folder / f"{name}-{parts}").mkdir()
            make(folder / name, parts)
            aim = f"each: {name}\nper: {per}" if per else f"target: {name}"
            (folder / "g.dog.yaml").write_text(f"{aim}\njudge: roomy\ninstruction: It is clear.\n")
            (folder / "dog.toml").write_text(ROOMY_JUDGE)
            gates[name, parts] = partial(stage.run, folder, programs(INSTALLATION) / "pytest", "-q")
            cold[parts] = gates[name, parts](requests=parts if per else 1)
            what = f"{name}, {parts} parts, {f'per {per}' if per else 'whole'}"
            stage.targets.note(f"{what}, cold", _in_full(cold[parts]))
            if name != "a.md":
                both = {each: gates[each, parts] for each in (name, "a.md")}
                ours, plain = in_turns(stage.rounds(3), both).values()
                stage.targets.against(f"{what}, unchanged", ours, "Markdown", plain, 1.25)
        stage.targets.against(f"{what}, cold", cold[parts], f"{usual} parts", cold[usual], 10)


def _in_full(cost):
    return f"{cost}; {cost.cpu:.2f} s of processor time; {cost.megabytes:.0f} MB"


def documents(stage):
    if not shutil.which("soffice"):
        raise Invalid("The PDF is made by LibreOffice. Put soffice on PATH.")
    cases = ("a.html", html, None), ("a.ipynb", notebook, None), ("a.pdf", pdf, "page")
    _documents(stage, *cases)


def office(stage):
    _documents(stage, ("a.pptx", deck, "page"), ("a.docx", word, None))


def short_form(goals):
    lines = ["target: a.md", "all:"]
    for n in range(goals):
        lines += [f"  group{n}:", "    all:"] * (n % 20 == 0)
        lines += [
            f"      g{n}:",
            f"        title: Rule {n}",
            f"        instruction: {prose(n, 14)}",
        ]
    return "\n".join(lines)


def long_form(goals):
    nodes, edges = {}, []
    for n in range(goals):
        verifier = {"mode": "agentic", "instruction": prose(n, 14)}
        nodes[f"g{n}"] = {"kind": "leaf", "constraint": "hard", "target": "a.md"}
        nodes[f"g{n}"]["verifier"] = verifier
        edges.append({"parent": "top", "child": f"g{n}", "required": True, "failure": "fatal"})
    completion = {"op": "all", "items": [{"op": "ref", "id": id} for id in nodes]}
    nodes["top"] = {"kind": "composite", "constraint": "hard", "completion": completion}
    graph = {"schemaVersion": "0.9", "id": "g", "root": "top", "nodes": nodes, "contains": edges}
    return json.dumps(graph, indent="\t")


def reading(stage):
    """Collection alone, since what follows is the same however the goals were written."""
    markdown(stage.folder / "a.md", 1)
    for name, form in (("short.dog.yaml", short_form), ("long.dog.json", long_form)):
        costs = {}
        for goals in (stage.size(2000), stage.size(20_000)):
            (stage.folder / name).write_text(form(goals))
            for when in ("first", "unchanged"):
                costs.setdefault(when, []).append(
                    stage.run(stage.folder, "pytest", "-qq", "--collect-only", name, prints=name)
                )
        for when, (few, many) in costs.items():
            what = f"collecting {name}, {goals:,} goals, {when}"
            stage.targets.against(what, many, "a tenth", few, 11)
            stage.targets.note(what, _in_full(many))
