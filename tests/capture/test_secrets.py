"""What never reaches a model."""

import base64
import json
import random
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_dog.capture.capturer import Capturer
from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.listing import Lister
from pytest_dog.capture.secrets import holds_private_key, is_secret_name, masked, masked_document
from pytest_dog.config.project import Project
from pytest_dog.core.cache import Cache
from pytest_dog.formats.document import Document, Page, Picture
from pytest_dog.graph.model import Paths

HEADER, FOOTER = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"


class InMemory(dict):
    put, read = dict.__setitem__, dict.__getitem__


def key_lines(size=200):
    return textwrap.wrap(base64.b64encode(random.Random(size).randbytes(size)).decode(), 64)


LINES = key_lines()
KEY = "\n".join([HEADER, *LINES, FOOTER])
COPIES = ["{}", "{}~", "#{}#", ".#{}", "{}.bak", "{}.orig", "{} copy", "{} copy 2", "{} (1)"]
COPIES += ["{} - Copy", "Copy of {}", "{}.~1~", ".{}.swp", "{}.save.1", ".{}.un~"]
COPIES += ["{}.rej", "{}___jb_old___", ".{}.kate-swp", "{} (another copy)", "{} - Kopie"]


@pytest.mark.parametrize(
    "name",
    [
        *(".env", ".ENV.local", ".env.js", "app.env", "app.env.production", ".envrc", ".flaskenv"),
        *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".dev.vars"),
        *("secrets.toml", "secrets.prod.yaml", "credentials", "credentials.json", "id_rsa"),
        *("client_secret_12.apps.json", "service-account.json", "prod.tfvars", "a.p12"),
        *("secret.yaml", "prod.secrets.yaml", "application_default_credentials.json", "token.json"),
        *("auth.json", "env.production", ".yarnrc.yml", "keystore.properties", "ci.agekey"),
    ],
)
def test_credential_files_and_their_copies(name):
    assert [copy for copy in COPIES if not is_secret_name("app/" + copy.format(name))] == []


@pytest.mark.parametrize(
    "path",
    [
        "secrets copy.toml",
        "secrets (1).toml",
        "secrets (conflicted copy 2024-01-02).toml",
        "secrets.sync-conflict-20240102-1-A.toml",
        "secrets_LOCAL_123.toml",
        "secrets.local.toml",
        "secrets.qa.yaml",
        "ci_accessKeys.csv",
        "templates/secrets.toml",
        ".azure/msal_token_cache.json",
        ".kube/prod",
        ".config/sops/age/keys.txt",
        ".aws/config",
        "a/.docker/config.json",
        ".git/config",
        *("secrets/db_password.txt", "secrets/db.prod.txt", "secrets/db.txt~", "secrets/#db.txt#"),
        *("secrets/db copy.txt", "secrets/.db.txt.swp", "secret.txt", "secret-prod.yaml"),
        *("app-secrets-prod.yaml", "db-credentials.prod.json", "db-credentials.ini"),
        "secrets/license.txt",
        "config/credentials/production.key",
    ],
)
def test_other_places_of_credentials(path):
    assert is_secret_name(path)


@pytest.mark.parametrize(
    "name",
    [
        *(".env-setup.md", ".env.rst", "process.env.html", "secrets.md", "credentials.adoc"),
        *(".env.example", ".env.local.sample", "secrets.example.toml", "id_rsa.pub"),
        *("secrets.py", "vite.env.d.ts", "environment.yml", ".environment", "env", "netrc.py"),
        *("src/secrets/store.py", "tokens.json", "secret.example.yaml", "top-secret.txt"),
        *("chart/templates/secret.yaml", ".github/workflows/scan-secrets.yml", ".azure/tests.yml"),
        *("k8s/external-secret.yaml", "schemas/token.json", "locales/de/git-credentials.json"),
        *("pkg/secrets/Makefile", "docs/secrets/index.txt", "secrets/README"),
        *("locales/en/auth.json", "env.dev.ts", "storage/keys.txt"),
    ],
)
def test_pages_examples_and_code_are_no_secrets(name):
    assert not is_secret_name(name)


FORMS = {
    "plain": "\n".join,
    "indented": lambda lines: "\n    ".join(lines),
    "quoted": lambda lines: "\n> ".join(lines),
    "comment": lambda lines: "\n// ".join(lines),
    "json": lambda lines: json.dumps("\n".join(lines)),
    "strings": lambda lines: '\\n" +\n"'.join(lines),
    "one line": " ".join,
    "html": "<br>".join,
    "latex": "\\\\\n".join,
    "encrypted": lambda lines: "\n".join([lines[0], "Proc-Type: 4,ENCRYPTED", "", *lines[1:]]),
}


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(sorted(FORMS)), st.integers(48, 400), st.integers(1, 3))
def test_all_of_a_key_is_masked_and_nothing_else(form, size, count):
    lines = key_lines(size)
    text = f"Before it.\n{FORMS[form]([HEADER, *lines, FOOTER])}\nAfter\n" * count
    shown = masked(text)
    assert (
        shown
        == f"Before it.\n{FORMS[form]([HEADER, *['[masked]'] * len(lines), FOOTER])}\nAfter\n"
        * count
    )


@pytest.mark.parametrize(
    "form", ["-{}", "% {}", 'b"{}\\n"', 'key.append("{}");', 'echo "{}" >> key', "10:00 INFO {}"]
)
@pytest.mark.parametrize("space", [" ", "\xa0", "&nbsp;"])
def test_a_key_is_found_whatever_is_around_its_lines(form, space):
    lines = [HEADER.replace(" ", space), *LINES[:-1], FOOTER.replace(" ", space)]
    text = "\n".join(map(form.format, lines))
    assert holds_private_key(text.encode())
    assert masked(text).count("[masked]") >= len(LINES) - 1
    assert not any(line in masked(text) for line in LINES)


@pytest.mark.parametrize("start", [b"", b"\0\0\1\xff", b"a\0b\0", b"SQLite format 3\0"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
def test_a_key_is_found_within_a_binary_file(start, encoding):
    assert holds_private_key(start + KEY.encode(encoding))


def test_a_program_that_only_names_the_header_holds_no_key():
    assert not holds_private_key(f"A = {HEADER!r}\nSUM = {'ab' * 32!r}\nB = 1".encode())


def test_a_key_that_is_cut_short_hides_no_prose():
    text = f"{HEADER}\n{LINES[0]}\n{LINES[1]}\n```\n\nDone\n\n{KEY}"
    assert masked(text).startswith(
        f"{HEADER}\n[masked]\n[masked]\n```\n\nDone\n\n{HEADER}\n[masked]"
    )
    assert masked(placeholder := f"{HEADER}\nyour key here\n{FOOTER}") == placeholder


def test_a_key_over_two_pages_takes_their_pictures_with_it():
    picture = (Picture("page", "image/png", b""),)
    texts = (f"{HEADER}\n{LINES[0]}", "\n".join([*LINES[1:], FOOTER]), "Other.")
    pages = masked_document(Document(tuple(Page(text, picture) for text in texts), "page")).pages
    assert not any(line in page.text for line in LINES for page in pages)
    assert [(len(page.pictures), len(page.gaps)) for page in pages] == [(0, 1), (0, 1), (1, 0)]


@pytest.mark.parametrize(
    ("keys", "files"),
    [
        ("target: d/p.md", {"p.md": f"```\n{KEY}\n```\nWe delve."}),
        ("each: d/*", {".env-setup.md": f"{KEY}\n\n\nWe delve.".encode("utf-16")}),
        ("each: d/p.rst, per: section", {"p.rst": f"A\n=\n{KEY}\nWe delve."}),
        ("target: d", {"p.html": f"<pre>\n{KEY}\n</pre>\n<p>We delve."}),
        ("target: d/p.md", {"p.md": '--8<-- "d/k.py:3:"', "k.py": f"#\n#\n{KEY}\nWe delve."}),
        ("target: d/p.md", {"p.md": '--8<-- "d/k.py:4:"', "k.py": f"#\n#\n{KEY}\nWe delve."}),
    ],
)
def test_a_page_with_a_sample_key_is_masked_and_judged(project, judge, keys, files):
    for name, content in files.items():
        project.write(f"d/{name}", content)
    project.graph(f"{{{keys}, instruction: avoid delve}}")
    goals = project.run().goals.values()
    (finding,) = [each for goal in goals for each in (goal["evidence"] or {}).get("findings", ())]
    assert (finding["file"], finding["line"]) == (f"d/{name}", 10)
    assert not any(line in request.prompt for line in LINES for request in judge.requests)


def test_a_script_gets_the_key_and_the_secret_files(project, judge):
    project.write("d/p.md", KEY)
    project.write("d/.env", LINES[0])
    project.code(
        "dog_scripts/keyed.py",
        f"""
        import json, sys
        found = {LINES[0]!r} in open(sys.argv[1]).read()
        print(json.dumps({{"verdict": "fail" if found else "pass"}}))
        """,
    )
    project.graph("each: d/*\nall: {model: pass, script: {script: keyed}}")
    goals = project.run().goals
    assert goals["script[d/p.md]"]["verdict"] == goals["script[d/.env]"]["verdict"] == "fail"
    assert goals["model[d/p.md]"]["verdict"] == "pass"
    assert "d/.env holds secrets" in goals["model[d/.env]"]["error"]


@pytest.mark.parametrize("verifier", ["instruction: pass", "script: file-non-empty"])
@pytest.mark.parametrize("name", ["p.md", "p.pdf", "data.csv"])
def test_a_git_lfs_pointer_is_not_judged_as_the_file(project, judge, verifier, name):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    project.write(f"d/{name}", pointer)
    project.graph(f"target: d\n{verifier}")
    assert f"d/{name} is a Git LFS pointer" in project.run().goals["root"]["error"]


def test_a_secret_that_a_script_was_given_first_still_reaches_no_model(project, judge):
    project.write("docs/a.md", "Fine.")
    project.write("docs/.env", "TOKEN=hunter2")
    project.graph("""
        target: docs
        all: {first: {script: file-non-empty}, then: pass}
    """)
    assert project.run().code == 0
    assert "hunter2" not in judge.requests[0].material


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.html", "<pre>" + "\n".join(f"<span>{line}</span>" for line in KEY.split("\n"))),
        ("p.html", f"<p>Text</p><script>key = `{KEY}`</script>"),
        ("p.ipynb", json.dumps({"nbformat": 4, "cells": [{"cell_type": "raw", "source": KEY}]})),
    ],
)
def test_the_copy_of_a_document_for_an_agent_has_no_key(tmp_path, name, content):
    (source := tmp_path / "src").mkdir()
    (source / name).write_text(content)
    (source / "plain.html").write_text("<p>Plain</p>")
    project, cache, blobs = Project(tmp_path), Cache(tmp_path / ".dog"), InMemory()
    capturer = Capturer(project, Lister(project, (), tracked_only=False), cache, blobs)
    context = capturer.context(Paths(".", ("src",)), "model", frozenset())
    copy = DocumentCache(blobs, cache).write_files(context, tmp_path / "copy")
    assert (copy / "plain.html").read_text() == "<p>Plain</p>"
    assert sorted(path.name for path in copy.iterdir()) == [f"{name}.txt", "plain.html"]
    assert not any(line in (copy / f"{name}.txt").read_text() for line in LINES)


@pytest.mark.parametrize("keys", ["target: src", "target: a.md, context: src"])
def test_judge_and_report_are_told_of_a_file_that_is_left_out(project, judge, keys):
    project.write("src/lib.py", "TIMEOUT = 5\n")
    project.write("src/tls.py", f'VERIFY = False\nSAMPLE = """{KEY}"""\n')
    project.graph(f"{{{keys}, instruction: pass}}")
    gap = "src/tls.py holds secrets, so it was left out."
    assert project.run().goals["root"]["gaps"] == [gap]
    assert gap in judge.requests[0].prompt
    assert "VERIFY" not in judge.requests[0].prompt
