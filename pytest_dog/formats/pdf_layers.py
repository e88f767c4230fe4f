"""Which of a PDF's layers are on when it is opened. PDFium draws by this, but does not tell it."""

import logging
from contextlib import suppress
from io import BytesIO
from typing import Any

from pdfminer.pdfdocument import PDFDocument
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import dict_value, resolve1
from pdfminer.psparser import LIT

logging.getLogger("pdfminer").addHandler(logging.NullHandler())


def layer_settings(document: PDFDocument) -> dict[str, Any]:
    return dict_value(dict_value(document.catalog.get("OCProperties", {})).get("D", {}))


def has_hidden_layer(data: bytes) -> bool:
    with suppress(Exception):  # PDFium shows files that pdfminer cannot follow.
        layers = layer_settings(PDFDocument(PDFParser(BytesIO(data))))
        return bool(resolve1(layers.get("OFF"))) or resolve1(layers.get("BaseState")) is LIT("OFF")
    return False
