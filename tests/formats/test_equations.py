"""One equation in each notation reads the same."""

import re

import pytest
from document_files import hide_libreoffice, word

from pytest_dog.formats import convert


def office(short):
    """`<f>'a'</f>` and `<chr=x>` stand for Office's longer spellings."""
    xml = re.sub(r"'([^']*)'", r"<r><t>\1</t></r>", short)
    xml = re.sub(r"<(\w+)=([^>]*)>", r'<\1 m:val="\2"/>', xml)
    return re.sub(r"<(/?)", r"<\1m:", xml)


def web(short):
    return re.sub(r"'([^']*)'", r"<mi>\1</mi>", short)


EQUATIONS = {
    "(a)/(b)": ("<f><num>'a'</num><den>'b'</den></f>", "<mfrac>'a''b'</mfrac>"),
    "(n atop k)": (
        "<d><e><f><fPr><type=noBar></fPr><num>'n'</num><den>'k'</den></f></e></d>",
        "<mfenced><mfrac linethickness=0>'n''k'</mfrac></mfenced>",
    ),
    "hat(y)": ("<acc><e>'y'</e></acc>", "<mover>'y''^'</mover>"),
    "vec(v)": ("<acc><accPr><chr=\u20d7></accPr><e>'v'</e></acc>", "<mover>'v''→'</mover>"),
    "bar(AB)": ("<bar><barPr><pos=top></barPr><e>'AB'</e></bar>", "<mover>'AB''¯'</mover>"),
    "underbar(x)": ("<bar><e>'x'</e></bar>", "<munder>'x''_'</munder>"),
    "underbrace(a+b)": ("<groupChr><e>'a+b'</e></groupChr>", "<munder>'a+b''⏟'</munder>"),
    "lim_(n)": ("<limLow><e>'lim'</e><lim>'n'</lim></limLow>", "<munder>'lim''n'</munder>"),
    "=^(def)": ("<limUpp><e>'='</e><lim>'def'</lim></limUpp>", "<mover>'=''def'</mover>"),
    "√[3](x)": ("<rad><deg>'3'</deg><e>'x'</e></rad>", "<mroot>'x''3'</mroot>"),
    "(a+b)^(2)": ("<sSup><e>'a+b'</e><sup>'2'</sup></sSup>", "<msup>'a+b''2'</msup>"),
    "_(6)^(14)C": (
        "<sPre><sub>'6'</sub><sup>'14'</sup><e>'C'</e></sPre>",
        "<mmultiscripts>'C'<mprescripts/>'6''14'</mmultiscripts>",
    ),
    "∑_(i)^(n)(x)": (
        "<nary><naryPr><chr=∑></naryPr><sub>'i'</sub><sup>'n'</sup><e>'x'</e></nary>",
        "<munderover>'∑''i''n'</munderover>'(x)'",
    ),
    "P(A|B)": ("'P'<d><e>'A'</e><e>'B'</e></d>", "'P'<mfenced separators=|>'A''B'</mfenced>"),
    "[1, 0][0, 1]": (
        "<m><mr><e>'1'</e><e>'0'</e></mr><mr><e>'0'</e><e>'1'</e></mr></m>",
        "<mtable><mtr>'1''0'</mtr><mtr>'0''1'</mtr></mtable>",
    ),
    "cancel(2)x": (
        "<borderBox><borderBoxPr><strikeBLTR=1></borderBoxPr><e>'2'</e></borderBox>'x'",
        "<menclose notation=updiagonalstrike>'2'</menclose>'x'",
    ),
    "a": (
        "'a'<phant><phantPr><show=0></phantPr><e>'b'</e></phant>",
        "<semantics><mrow>'a'<mphantom>'b'</mphantom></mrow><annotation>a</annotation></semantics>",
    ),
    "ℝ": ("<r><rPr><scr=double-struck></rPr><t>R</t></r>", "<mi mathvariant=double-struck>R</mi>"),
}


@pytest.mark.parametrize("expected", EQUATIONS)
def test_in_word(expected, monkeypatch):
    hide_libreoffice(monkeypatch)
    data = word(f"<w:p><m:oMath>{office(EQUATIONS[expected][0])}</m:oMath></w:p>")
    assert convert("a.docx", data).pages[0].text == f"[equation: {expected}]"


@pytest.mark.parametrize("expected", EQUATIONS)
def test_in_html(expected):
    data = f"<math>{web(EQUATIONS[expected][1])}</math>".encode()
    assert convert("a.html", data).pages[0].text == f"[equation: {expected}]"
