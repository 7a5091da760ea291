import pytest

from beliefvine.errors import AmbiguityError
from beliefvine.io.tables.expert_list import read_expert_list


@pytest.mark.parametrize(
    "pasted",
    [
        "Ann Smith\r\n\r\nBo Lee\n",
        "Ann Smith;ann@example.org\nBo Lee;bo@example.org",
        "ann@example.org, Ann Smith\nBo Lee (bo@example.org)",
        "Ann Smith; Bo Lee",
        '"Ann Smith" <ann@example.org>, Bo Lee <bo@example.org>',
        "Ann Smith\tWater board\tann@example.org\nBo\tLee\tbo@example.org",
        "Experts:\nAnn Smith\nBo Lee",
        "The panel\nInstitute,Full name\nWater board,Ann Smith\nPort,Bo Lee",
        "First name;Last name;E-mail\nAnn;Smith;ann@example.org\nBo;Lee;",
    ],
)
def test_lists_as_people_paste_them(pasted):
    assert read_expert_list(pasted) == ["Ann Smith", "Bo Lee"]


def test_a_comma_turns_a_name_around_or_is_asked_about():
    assert read_expert_list("Smith, Ann\nde Wit, Bo") == ["Smith, Ann", "de Wit, Bo"]
    with pytest.raises(AmbiguityError, match="one expert, or 2") as raised:
        read_expert_list(pasted := "Ann Smith, Bo Lee")
    found = [read_expert_list(pasted, **e["fields"]) for e in raised.value.arguments["choices"]]
    assert found == [[pasted], ["Ann Smith", "Bo Lee"]]
