"""The shipped model, with default settings, on a graph that it has never seen."""

import pytest

NORWEGIANS = {"Jonas Kerrigan Thackeray", "Ida O'Venn"}


def labels(reply):
    return {answer.label for answer in reply.answers}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who runs Norvane Shipping?", {"Zoë Marchetti-Lund"}),
        ("When was Norvane Shipping set up?", {"1921-04-02"}),
        ("How many people work at Norvane Shipping?", {"5400"}),
        ("Which company does Ida O'Venn run?", {"Northern Tidal Energy Board"}),
        ("Who acted in Salt Roads 2?", {"Zoë Marchetti-Lund", "Ida O'Venn"}),
        ("olan reik birthplace", {"Fairhaven"}),
        ("List the films directed by Olan Reik", {"Salt Roads 2"}),
        ("List all lakes", {"Tessel", "Greywater"}),
    ],
)
def test_relations_are_found_by_meaning(town, question, expected):
    assert labels(town.ask(question)) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("WHERE WAS ZOE MARCHETTI LUND BORN", {"Tessel"}),
        ("What is Ida OVenn's nationality?", {"Norway"}),
        ("what is olan reiks date of birth", {"1940-06-01"}),
        ("When did Thackeray die?", {"1950-01-08"}),
        ("When did Jonas Thackeray die?", {"1950-01-08"}),
        ("When did Jonas Thackerey die?", {"1950-01-08"}),
        ("When did J. K. Thackeray die?", {"1950-01-08"}),
        ("Who is the chief executive of NTEB?", {"Ida O'Venn"}),
        ("Who is the chief executive of Blue Kiln Pottery?", {"Jonas Kerrigan Thackeray"}),
        ("How much does BP4471 cost?", {"18.5"}),
        ("Who makes the brake pads?", {"Northern Tidal Energy Board"}),
        ("Who directed Mercury?", {"Ida O'Venn"}),
        ("Who has Norwegian nationality?", NORWEGIANS),
        ("Who was born in 1879?", {"Jonas Kerrigan Thackeray"}),
        ("Who was born on 14 March 1961?", {"Zoë Marchetti-Lund"}),
    ],
)
def test_names_are_linked_as_people_write_them(town, question, expected):
    assert labels(town.ask(question)) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is the population of Fairhaven, Westmark?", {"4100"}),
        ("What is the population of Fairhaven in Eastmark?", {"88000"}),
        ("What is the area of lake Tessel?", {"310"}),
        ("What is the area of the city of Tessel?", {"41"}),
        ("Which lakes are in Eastmark?", {"Greywater"}),
        ("Which cities are in Eastmark?", {"Fairhaven", "Tessel"}),
    ],
)
def test_the_rest_of_the_question_picks_the_namesake_and_the_type(town, question, expected):
    assert labels(town.ask(question)) == expected


def test_the_prominent_namesake_answers_and_the_other_can_be_chosen(town):
    question = "What is the population of Fairhaven?"
    reply = town.ask(question, min_confidence=0)
    other = reply.alternatives[0]
    assert labels(reply) == {"88000"}
    assert other.subject.label == "Fairhaven"
    assert other.about != reply.reading.about
    assert reply.confidence + other.confidence <= 1
    assert labels(town.ask(question, reading=other.id)) == {"4100"}


def test_a_mediator_is_crossed_with_both_triples(town):
    (answer,) = town.ask("Who is Zoë Marchetti-Lund married to?").answers
    assert answer.label == "Ida O'Venn"
    assert [triple.relation.label for triple in answer.triples] == ["marriage", "spouse"]


def test_triples_keep_their_stored_direction(town):
    (answer,) = town.ask("What did Olan Reik direct?").answers
    assert [(t.subject.label, t.object.label) for t in answer.triples] == [("Salt Roads 2", "Olan Reik")]


def test_an_overview_gives_the_description_and_main_facts(town):
    (answer,) = town.ask("Tell me about Norvane Shipping").answers
    assert answer.label == "ferry operator on the northern routes"
    assert {"5400", "Zoë Marchetti-Lund", "Company"} <= {triple.object.label for triple in answer.triples}


def test_an_overview_without_a_description_says_what_it_is(town):
    (answer,) = town.ask("What is Greywater?").answers
    assert answer.label == "Lake"
    assert {triple.object.label for triple in answer.triples} == {"Lake", "Eastmark", "12"}


@pytest.mark.parametrize(
    ("question", "in_reason"),
    [
        ("Where was Harriet Quimby born?", '"Harriet Quimby"'),
        ("Where was Peter Thackeray born?", '"Peter Thackeray"'),
        ("Who directed Salt Roads 7?", "7"),
        ("Who directed Salt Roads V?", "V"),
        ("When did Zoë Marchetti-Lund die?", "birth place"),
        ("What is the weather like in Tessel today?", ""),
        ("How do I boil an egg?", ""),
        ("Who ran Norvane Shipping in 1950?", "chief executive"),
        ("Who founded Norvane Shipping?", ""),
        ("?!", "names nothing"),
    ],
)
def test_it_declines_with_a_reason(town, question, in_reason):
    reply = town.ask(question)
    assert (reply.answers, reply.total, reply.sparql, reply.reading) == ([], 0, None, None)
    assert reply.reason
    assert in_reason in reply.reason


def test_pages_add_up_to_the_whole(town):
    question = "Who was born in Fairhaven, Eastmark?"
    whole = town.ask(question)
    pages = [town.ask(question, limit=1, offset=offset) for offset in range(3)]
    assert whole.total == 2
    assert [page.total for page in pages] == [2, 2, 2]
    assert [answer for page in pages for answer in page.answers] == whole.answers


def test_two_subjects_both_get_their_answer(town):
    reply = town.ask("Who directed Mercury and Salt Roads 2?", min_confidence=0.5)
    assert {each.label for each in reply.answers} == {"Ida O'Venn", "Olan Reik"}
