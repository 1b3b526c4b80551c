import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbqa.errors import QuestionError

PEOPLE = """Name,Gender,Spouse,Born in
Eva Lund,female,Per Holm,Tessel
Per Holm,male,Eva Lund,Fairhaven
"""


def conversation(kb, *questions):
    context = None
    for question in questions:
        reply = kb.ask(question, context=context)
        context = reply.context
    return sorted(answer.label for answer in reply.answers)


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (("When was Olan Reik born?", "and when did he die?"), ["2011-09-17"]),
        (("Who directed Salt Roads 2?", "Where was he born?"), ["Fairhaven"]),
        (("Who directed Salt Roads 2?", "Who acted in it?"), ["Ida O'Venn", "Zoë Marchetti-Lund"]),
        (("Who acted in Salt Roads 2?", "Where were they born?"), ["Fairhaven", "Tessel"]),
        (("When was Olan Reik born?", "What about Thackeray?"), ["1879-11-30"]),
        (("When was Olan Reik born?", "and Thackeray?", "When did he die?"), ["1950-01-08"]),
        (("Who runs Norvane Shipping?", "what about the founding date?"), ["1921-04-02"]),
        (("How many lakes are in Eastmark?", "What about cities?"), ["2"]),
        (("How many lakes are there?", "List them"), ["Greywater", "Tessel"]),
        (("How many people were born in Tessel?", "Who are they?"), ["Zoë Marchetti-Lund"]),
        (("List the lakes", "only those in Eastmark"), ["Greywater"]),
        (("When was Olan Reik born?", "Who runs Norvane Shipping?"), ["Zoë Marchetti-Lund"]),
    ],
)
def test_a_follow_up_takes_what_it_lacks_from_the_last_reply(town, questions, expected):
    assert conversation(town, *questions) == expected


@pytest.mark.parametrize("aside", ["thanks", "asdfgh", "7", "What about 1982?"])
def test_a_follow_up_that_says_nothing_does_not_repeat_the_answer(town, aside):
    assert conversation(town, "Who directed Salt Roads 2?", aside) == []


def test_else_leaves_out_what_was_spoken_of(kb_of):
    facts = ["Low Tide\tdirector\tEva Lund", "Salt Roads\tdirector\tEva Lund", "Quay\tdirector\tPer Holm"]
    kb = kb_of("films.tsv", "\n".join(facts), format="triples")
    assert conversation(kb, "Who directed Low Tide?", "What else did she direct?") == ["Salt Roads"]


def test_a_pronoun_stands_for_the_very_namesake(town):
    assert conversation(town, "Where was Ida O'Venn born?", "What is its population?") == ["4100"]


def test_a_stated_gender_settles_he_and_she(kb_of):
    header, *rows = (line.split(",") for line in PEOPLE.splitlines())
    kb = kb_of(
        "people.tsv", "".join(f"{row[0]}\t{header[at]}\t{row[at]}\n" for row in rows for at in (1, 2, 3))
    )
    assert conversation(kb, "Who is Eva Lund's spouse?", "Where was she born?") == ["Tessel"]
    assert conversation(kb, "Who is Eva Lund's spouse?", "Where was he born?") == ["Fairhaven"]


def test_they_never_stands_for_a_part_of_the_answers(town):
    context = town.ask("Who acted in Salt Roads 2?", limit=1).context
    reply = town.ask("Where were they born?", context=context)
    assert sorted(answer.label for answer in reply.answers) == ["Fairhaven", "Tessel"]


def test_a_pronoun_after_a_declined_question_stands_for_its_subject(town):
    questions = (
        "Who directed Salt Roads 2?",
        "What is Zoë Marchetti-Lund's shoe size?",
        "Where was she born?",
    )
    assert conversation(town, *questions) == ["Tessel"]
    assert conversation(town, questions[0], "Where was Harriet Quimby born?", "When did she die?") == []


def test_a_pronoun_without_a_context_is_asked_about(town):
    assert '"he"' in town.ask("Where was he born?").reason


@given(st.text(min_size=1) | st.just("W10=") | st.just("x" * 3000))
def test_a_foreign_context_is_refused(town, context):
    with pytest.raises(QuestionError, match="context"):
        town.ask("Where was he born?", context=context)
