import json
from base64 import b64encode

import pytest
from document_files import RED, colour, png

from pytest_dog.core.errors import DogError
from pytest_dog.formats import convert

PICTURE = b64encode(png()).decode()


def read(*cells, version=4):
    return convert("a.ipynb", json.dumps({"nbformat": version, "cells": cells}).encode("utf-8-sig"))


def output(**fields):
    [page] = read({"cell_type": "code", "source": "", "outputs": [fields]}).pages
    return page


def test_a_page_for_each_cell():
    document = read(
        {"cell_type": "markdown", "source": ["# Größe\n", "Text"]},
        {"cell_type": "code", "source": "", "outputs": []},
        {"cell_type": "code", "source": "1 + 1", "execution_count": 9, "outputs": []},
    )
    assert document.unit == "cell"
    assert [page.text for page in document.pages] == ["# Größe\nText", "", "[code]\n1 + 1"]


def test_streams_and_errors_read_as_they_were_printed():
    printed = output(output_type="stream", name="stdout", text=["1%\r", "\x1b[1m100%\x1b[0m\n"])
    failed = output(output_type="error", ename="KeyError", evalue="'a'", traceback=["\x1b[31mIn f"])
    assert (printed.text, failed.text) == ("[stdout]\n100%", "[error]\nIn f\nKeyError: 'a'")


def test_the_richest_form_of_an_output_is_shown():
    def shown(bundle):
        return output(output_type="display_data", data={"text/plain": "<Object>", **bundle})

    assert colour(shown({"image/png": PICTURE + "\n"}).pictures[0]) == RED
    assert shown({"text/html": "<table><tr><td>1<td>2</table>"}).text == "[output]\n| 1 | 2 |"
    widget = shown({"application/vnd.plotly.v1+json": {}})
    assert widget.text == "[output]\n<Object>"
    assert widget.gaps == ("An output of type application/vnd.plotly.v1+json is not shown.",)


def test_a_stream_is_one_text_however_it_was_sent():
    chunks = ("Loss: 9\b", "0.", "5\n")
    outputs = [{"output_type": "stream", "name": "stdout", "text": text} for text in chunks]
    [page] = read({"cell_type": "code", "outputs": outputs}).pages
    assert page.text == "[stdout]\nLoss: 0.5"


def test_an_outputs_words_are_given_beside_its_picture():
    both = output(output_type="display_data", data={"image/png": PICTURE, "text/html": "<p>Sum"})
    drawn = output(output_type="display_data", data={"image/svg+xml": "<svg><text>Axis</text>"})
    assert (both.text, drawn.text) == ("[output]\n[picture 1]\nSum", "[output]\nAxis")
    assert "only the text" in drawn.gaps[0]


def test_pictures_in_markdown():
    attachments = {"a.png": {"image/png": PICTURE}}
    attached, inline, linked = read(
        {"cell_type": "markdown", "source": "![](attachment:a.png)", "attachments": attachments},
        {"cell_type": "markdown", "source": f"![Red](data:image/png;base64,{PICTURE})"},
        {"cell_type": "markdown", "source": "![](a.png)"},
    ).pages
    assert colour(attached.pictures[0]) == colour(inline.pictures[0]) == RED
    assert inline.text == "![Red](picture 1)"
    assert [page.linked for page in (attached, inline, linked)] == [(), (), ("a.png",)]


def test_an_old_format_names_the_command_that_updates_it():
    with pytest.raises(DogError, match=r"a\.ipynb is in notebook format 3.*jupyter nbconvert"):
        read(version=3)


def test_a_video_in_a_markdown_cell_is_a_gap():
    [page] = read({"cell_type": "markdown", "source": '<video src="a.mp4"></video>'}).pages
    assert page.gaps == ("Not shown, as it is played or embedded: a.mp4.",)


def test_an_include_in_a_markdown_cell_is_a_gap():
    sources = ("```{include} a.md\n```", '```\n--8<-- "a.md"\n```')
    included, shown = read(*({"cell_type": "markdown", "source": each} for each in sources)).pages
    assert (included.gaps, shown.gaps) == (("Not shown, as the site's build makes it: a.md.",), ())
