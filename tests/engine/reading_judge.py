"""A scripted judge that reads for faults, can overlook them, and gives blame judgments."""

import re

import pytest
from command_help import answer
from judge_server import verdict
from repositories import commit, committed

#: Such a word is a fault, and each occurrence is a finding.
FAULT = re.compile(r"\bBAD\w*")
PAGES = "{each: docs/*.md, instruction: It is sound.}"
FILLER = "Some words about the tool that are neither here nor there.\n"


def block(prompt, title):
    found = re.search(rf'===== BEGIN "{title}" (\w+) =====\n(.*?)\n===== END \1', prompt, re.S)
    return found and found[2]


class Reader:
    """Set `overlooks`, `also_finds` and `upholds` to say how its next readings go."""

    def __init__(self, server=None):
        self.server = server
        self.overlooks = set()
        #: Findings besides the faults. One with a quote is given where that is in the text.
        self.also_finds = []
        #: A finding in doubt stands if it has one of these words. It may also be a response.
        self.upholds = ()
        self.readings = 0
        #: The findings in doubt and the change of each blame judgment, and its whole prompt.
        self.blames = []

    def respond(self, request):
        if block(request.prompt, "FINDINGS IN DOUBT") and hasattr(self.upholds, "body"):
            return self.upholds
        given = self.answer(request.prompt)
        return verdict(given["verdict"], findings=given["findings"])

    def answer(self, prompt):
        if doubts := block(prompt, "FINDINGS IN DOUBT"):
            self.blames.append((doubts, block(prompt, "THE CHANGE"), prompt))
            listed = re.findall(r"^#\d+:.*(?:\n   in .*)?", doubts, re.M)
            standing = (each for each in listed if any(word in each for word in self.upholds))
            findings = [{"note": each.partition("\n")[0]} for each in standing]
        else:
            self.readings += 1
            text = prompt.rpartition("INSTRUCTION:\n")[0]
            faults = (word for word in FAULT.findall(text) if word not in self.overlooks)
            findings = [{"note": "Bad.", "quote": word} for word in faults]
            findings += (each for each in self.also_finds if each.get("quote", "") in text)
        return {"verdict": "fail" if findings else "pass", "summary": "So.", "findings": findings}


@pytest.fixture
def reader(judge):
    reader = Reader(judge)
    judge.respond = reader.respond
    return reader


def repository(project, pages, graph=PAGES):
    for name, text in pages.items():
        project.write(f"docs/{name}", text)
    return committed(project, graph, pages="")


def baseline(project, *options, code=0):
    return answer(project, "baseline", "g.dog.yaml", *options, code=code)


def accepted(project, pages, graph=PAGES):
    """A repository with a baseline, which is committed."""
    repository(project, pages, graph)
    baseline(project)
    commit(project)


def edit(project, name, old, new):
    text = (project.path / "docs" / name).read_text()
    assert old in text
    project.write(f"docs/{name}", text.replace(old, new, 1))


def labels(result):
    """Each finding's place, quote or note, and label."""
    found = (each for goal in result.goals.values() for each in goal["evidence"]["findings"])
    return sorted(
        (
            f"{(each['file'] or '').removeprefix('docs/')}:{each['line'] or each['page'] or ''}",
            each["quote"] or each["note"],
            each["label"] or "new",
        )
        for each in found
    )


def waive(project, goal, quote):
    return answer(project, "review", "g.dog.yaml", goal, "--waive", quote, "--reason=A name.")
