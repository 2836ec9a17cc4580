from pathlib import Path

import pytest

from builder.haystacks.corpus import read_corpus
from builder.recipe import Recipe
from builder.sections import sections
from builder.support.errors import UserError
from tests.builder.helpers import task
from tests.helpers import TINY, write

LINE = "The harbour master keeps a list of every boat that is moored here for the winter."


def pdf(lines, n_pages=1):
    """Its font maps the code 1 to NUL, as some do a ligature. It has one bookmark."""
    shown = "".join(f"({line}) Tj T* " for line in lines)
    streams = [
        f"BT /F 8 Tf 12 TL 20 700 Td {shown}ET",
        "begincmap 1 begincodespacerange <00> <FF> endcodespacerange "
        "1 beginbfchar <01> <0000> endbfchar endcmap",
    ]
    font = "/Resources<</Font<</F 5 0 R>>>>"
    page = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 3 0 R{font}>>"
    kids = " ".join(f"{8 + n} 0 R" for n in range(n_pages))
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines 6 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {n_pages}>>",
        *(f"<</Length {len(each)}>>stream\n{each}\nendstream" for each in streams),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 4 0 R"
        "/Encoding<</Differences[1/fi]>>>>",
        "<</Type/Outlines/First 7 0 R/Last 7 0 R>>",
        "<</Title(Winter)/Parent 6 0 R/Dest[8 0 R/Fit]>>",
        *[page] * n_pages,
    ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def test_a_pdf_with_a_ligature_that_maps_to_nul_is_read_with_its_bookmarks(caplog):
    caplog.set_level("INFO")
    lines = [LINE, "2.1 Winter", "The of\\001ce shuts at noon.", LINE]
    corpus = read_corpus(write("docs/a.pdf", pdf(lines, n_pages=60)).parent)
    before, winter, *_ = sections(corpus)
    assert (before.headings, winter.headings) == ((), ("2.1 Winter",))
    assert "ce shuts at noon.\nThe harbour" in winter.text
    assert not {"\0", "\r"} & set(corpus.text_of("a.pdf"))
    assert "Reading the 60 pages" in caplog.text


def test_a_damaged_pdf_is_named():
    with pytest.raises(UserError, match="damaged or locked"):
        read_corpus(write("a.pdf", b"%PDF-1.4 and no more"))


def test_cases_from_the_earlier_reader_are_not_mixed_with_new_ones():
    write("docs/a.pdf", pdf([LINE] * 40))
    made = task(corpus="docs", **TINY)
    with pytest.raises(UserError, match="how a PDF is read"):
        made.refuse_to_mix([Recipe(spec=made.recipe.spec | {"corrections": ["corpus"]})], Path("r"))
