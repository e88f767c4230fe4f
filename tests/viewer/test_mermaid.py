"""`dog graph`."""

import json
import re
from textwrap import dedent

EACH = "all:\n  page: {each: '*.md', instruction: It is clear.}"


def test_a_graph_is_printed_in_execution_order(project, judge):
    project.graph("""
        target: a.md
        all:
          present: {script: file-non-empty}
          end:
            title: The ending
            dependsOn: [present]
            any: {short: It is short., clear: It is clear.}
          tone: {instruction: It is kind., constraint: soft}
    """)
    assert project.dog("graph", "g.dog.yaml").stdout == dedent("""\
        flowchart LR
            g0["present"]
            g1("short")
            g2("clear")
            g3{{"end<br>The ending<br>any"}}
            g4("tone")
            g5{{"root<br>all"}}
            g1 --> g3
            g2 --> g3
            g0 -.-> g3
            g0 --> g5
            g3 --> g5
            g4 -->|advisory| g5
    """)
    assert judge.requests == []


def test_each_is_one_box_unless_it_is_expanded(project):
    project.graph(EACH)
    assert '("page<br>each #42;.md")' in project.dog("graph", "g.dog.yaml").stdout
    expanded = project.dog("graph", "g.dog.yaml", "--expand", "--direction=BT").stdout
    assert expanded.startswith('flowchart BT\n    g0("page#91;a.md#93;")\n')


def test_a_title_stays_text(project):
    title = '"] --> x <b>`é`</b> %%{init}%% #35; direction TB'
    project.write("g.dog.json", json.dumps({"title": title, "target": "a.md", "instruction": "x"}))
    (label,) = re.findall(r'g0\("root<br>(.*)"\)', project.dog("graph", "g.dog.json").stdout)
    assert not re.search(r'["<>`%{\]]|direction TB', label)
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == title


def test_an_invalid_graph_is_refused(project):
    project.graph("target: a.md\ninstructon: It is clear.")
    refused = project.dog("graph", "g.dog.yaml")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "Did you mean 'instruction'?" in refused.stderr
