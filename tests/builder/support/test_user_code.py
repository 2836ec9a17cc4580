import pytest

from builder.support.errors import UserError
from builder.support.user_code import load
from tests.helpers import write


def test_a_file_runs_once_until_it_is_edited_and_prints_to_standard_error(capsys):
    write("mine.py", "print('loading')\na, b = 1, 2")
    assert (load("mine.py:a", "agent"), load("./mine.py:b", "agent")) == (1, 2)
    assert capsys.readouterr() == ("", "loading\n")
    write("mine.py", "a = 3")
    assert load("mine.py:a", "agent") == 3


def test_a_module_is_loaded_by_its_name():
    assert load("string:digits", "agent") == "0123456789"


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("gone.py:Mine", "The retriever's file gone.py does not exist"),
        ("mine.py:mien", "mine.py has no retriever named mien. Did you mean Mine?"),
        ("mine.py", "Write FILE.py:name"),
        ("broken.py:Mine", "Cannot import broken.py: ZeroDivisionError"),
    ],
)
def test_a_bad_reference_gets_one_line(reference, message):
    write("mine.py", "class Mine: ...")
    write("broken.py", "1 / 0")
    with pytest.raises(UserError) as caught:
        load(reference, "retriever")
    assert message in str(caught.value)


def test_a_module_of_the_users_that_ours_hides_is_named():
    write("mine/builder.py", "thing = 1")
    write("mine/agent.py", "from builder import thing")
    with pytest.raises(UserError, match=r"mine/builder\.py has the name .* rename it"):
        load("mine/agent.py:thing", "agent")
