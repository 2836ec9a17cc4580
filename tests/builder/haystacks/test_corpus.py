# ruff: noqa: RUF001 (It is about other scripts.)
import sys
import tracemalloc
from random import Random

import docx
import pytest
from matplotlib.figure import Figure

from builder.haystacks.corpus import read_corpus
from builder.support.errors import UserError
from builder.support.textfiles import read_text
from tests.helpers import cases, write

WORDS = "le café préféré ouvre très tôt et la crème brûlée arrive après le déjeuner d'été".split()


def prose(n=1500, words=WORDS, gap=" ", end=". "):
    rng = Random(1)
    sentences = [gap.join(rng.choices(words, k=9)).capitalize() + end for _ in range(n)]
    return "\n\n".join("".join(sentences[n : n + 5]).strip() for n in range(0, n, 5))


def one(corpus, **flags):
    return cases(**{"corpus": corpus, "lengths": "8k", "depths": 40, "samples": 1} | flags)[0]


@pytest.mark.parametrize(
    ("name", "encoding", "line_end"),
    [
        ("A.TXT", "utf-8-sig", "\r\n"),
        ("a.Md", "utf-16", "\r\n"),
        ("a.txt", "cp1252", "\n"),
        ("a.markdown", "utf-8", "\r"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_case(name, encoding, line_end):
    text = (
        "Le contrat prévoit que le prestataire facture les heures supplémentaires à la fin du "
        "mois.\nLe client règle dès réception.\n\n"
    ) * 300
    write("clean/a.txt", text)
    write(f"saved/{name}", text.replace("\n", line_end).encode(encoding))
    assert one("saved") == one("clean")


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        (prose(words=list("東京大阪山川海空春夏秋冬"), gap="", end="。").replace("\n", ""), "。"),
        (prose(words="यह एक बहुत लंबा वाक्य है".split(), end="। "), "।\n"),
        (prose(words="هذه جملة طويلة جدا هنا".split(), end="؟ "), "؟\n"),
        (prose(words="กรุงเทพ ภูเขา ทะเล อากาศ".split(), gap="", end="").replace("\n", ""), None),
        ("\n".join(f"row {n % 97}, no full stop" for n in range(4000)), "\n"),
    ],
    ids=["japanese", "hindi", "arabic", "unbroken thai", "lines"],
)
def test_any_script_keeps_length_depth_and_boundary(text, ending):
    case = one(write("text.txt", text))
    assert case.expected.tokens == pytest.approx(8_000, rel=0.01)
    assert case.expected.depth == pytest.approx(40, abs=1)
    assert ending is None or case.document.text.partition("The magic")[0].rstrip(" ")[-1] in ending


def test_hard_wrapped_lines_are_no_sentence_ends():
    corpus = write("text.txt", prose().replace("tôt ", "tôt\n"))
    for case in cases(corpus=corpus, lengths="8k", depths="20,40,60,80"):
        assert case.document.text.partition("The magic")[0].rstrip().endswith(".")


def test_template_marks_and_special_tokens_stay_text():
    marks = "Use {{ x }} or {% y %} or [[a|b]] before <|endoftext|> here."
    assert marks in one(write("text.txt", f"{marks} {prose(50)}")).document.text


def test_the_codeword_occurs_nowhere_else_even_if_every_number_does():
    corpus = write("text.txt", " ".join(f"Item {n} is here." for n in range(1000, 10000)))
    case = one(corpus, lengths="80k")
    assert case.document.text.count(case.expected.answer) == 1
    assert f"{len(case.expected.answer)}-digit" in case.question.text


def test_left_out_files_are_named_and_hidden_or_empty_ones_are_not(caplog):
    for name, content in {
        "good.txt": prose(),
        "empty.txt": "",
        "blank.md": " \n",
        ".hidden/a.txt": "Secret. " * 999,
        "photo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "binary.txt": bytes(range(256)) * 9,
        "broken.docx": b"PK\x03\x04\x00\xff",
    }.items():
        write(f"corpus/{name}", content)
    assert "Secret" not in one("corpus", lengths="60k").document.text
    left_out = [line for line in caplog.messages if line.startswith("Left out")]
    named = {word for line in left_out for word in line.split() if word.startswith("/")}
    assert {name.rpartition("/")[2] for name in named} == {"photo.png", "binary.txt", "broken.docx"}


def test_a_short_corpus_is_reused_with_a_warning(caplog):
    case = one(write("text.txt", "A first sentence. " + prose(100)))
    times = int(caplog.text.partition("it is used ")[2].split()[0])
    assert case.document.text.count("A first sentence.") == pytest.approx(times, abs=1)


def test_pdf_word_and_html_are_read():
    write("corpus/a.HTML", f"<p>From the page.</p><script>hidden()</script><p>{prose(9)}</p>")
    document = docx.Document()
    document.add_paragraph("From Word.")
    document.save("corpus/b.docx")
    figure = Figure()
    figure.text(0.1, 0.5, "Printed words.")
    figure.savefig("corpus/c.pdf")
    text = one("corpus", lengths="1k").document.text
    assert all(words in text for words in ("From the page.", "From Word.", "Printed words."))
    assert "hidden" not in text


@pytest.mark.parametrize(("module", "name"), [("markitdown", "a.html"), ("pypdfium2", "a.pdf")])
def test_a_missing_extra_is_named(monkeypatch, module, name):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UserError, match=r"\[documents\]"):
        one(write(name, b"%PDF"))


def test_a_corpus_that_is_missing_empty_or_too_large_is_refused():
    with pytest.raises(UserError, match="does not exist"):
        one("nowhere")
    with pytest.raises(UserError, match="too little text"):
        one(write("empty/a.txt", "").parent)
    with write("huge.txt", "").open("wb") as file:
        file.truncate(1_000_000_001)
    with pytest.raises(UserError, match="1 GB"):
        one("huge.txt")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("The bill came to very little, and el señor pagó £5. ", "cp1252"),
        ("Umowa przewiduje, że wykonawca wystawia fakturę na końcu każdego miesiąca. ", "cp1250"),
        ("Договор предусматривает, что исполнитель выставляет счёт в конце месяца. ", "cp1251"),
        ("契約では、請負業者が毎月の終わりに請求書を発行することになっています。", "cp932"),
        ("合同规定，承包商应在每个月的月底开具发票，客户在收到后付款。", "gb18030"),
    ],
)
def test_older_encodings_are_read_and_named_as_a_guess(text, encoding, caplog):
    assert read_text(write("a.txt", (text * 20).encode(encoding))) == text * 20
    assert "a guess" in caplog.text


def test_text_is_read_whatever_its_name_but_a_spec_is_not():
    names = ["Apache-2.0", "x.py", "notes.2024", "table.csv", "task.yaml"]
    for name in names:
        write(f"corpus/{name}", f"This is {name} speaking. {prose(5)}")
    text = one("corpus", lengths="2k").document.text
    assert [name for name in names if f"is {name} speaking" in text] == names[:-1]


def test_a_corpus_with_wide_characters_takes_memory_near_its_size():
    file = write("a.txt", "“Quoted” 😀. " + prose(5_000).replace("café", "“café”") * 12)
    read_corpus(write("warm.txt", prose(9)))
    tracemalloc.start()
    corpus = read_corpus(file)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert b"".join(corpus.pages).decode().strip() == file.read_text().strip()
    assert kept < 1.1 * file.stat().st_size
