"""A correction holds for its question, and for its wording about other names and values."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kbqa.errors import InputError
from kbqa.glossary.wordings import splits, tokens_of, wording_of

from .shop import CUSTOMERS, EMPLOYEES, labels, teach_notation

CREW = "who is in the crew of {}"
NAMESAKES = """
    @prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :ann a :Person; rdfs:label "Ann Roe"; :zq1 :oslo; :age 31 .
    :bo1 a :Person; rdfs:label "Bo Lund"; :zq1 :rome; :age 40 .
    :bo2 a :Person; rdfs:label "Bo Lund"; :zq1 :bern; :age 52 .
    :cy1 a :Person; rdfs:label "Cy Dahl"; :zq1 :rome . :cy2 a :Person; rdfs:label "Cy Dahl"; :zq1 :bern .
    :ship a :Ship; rdfs:label "Ann Roe"; :zq1 :bern .
    :oslo a :City; rdfs:label "Oslo" . :rome a :City; rdfs:label "Rome" . :bern a :City; rdfs:label "Bern" .
"""


def crew(sql, name):
    rows = sql(
        "SELECT e.name FROM employees e JOIN employees m ON m.id = e.manager_id WHERE m.name = ?", name
    )
    return sorted(name for (name,) in rows)


def test_answers_teach_a_query_that_holds_for_other_names(shop, sql):
    taught = shop.teach(CREW.format("Omar Reyes"), answers=["tom okafor", "Mia Lund", "Ravi Nair"])
    assert labels(taught.reply) == crew(sql, "Omar Reyes")
    assert "Tom" not in shop.glossary().as_file()
    reply = shop.ask("Who is in the CREWS of ida voss?!")
    assert (labels(reply), reply.confidence, reply.taught) == (
        crew(sql, "Ida Voss"),
        1,
        [taught.correction.id],
    )
    assert (
        reply.reading.subject.label == "Ida Voss"
        and reply.sparql
        and all(each.triples for each in reply.answers)
    )
    assert labels(shop.query(reply.tree)) == labels(reply)
    assert labels(shop.ask(CREW.format("Brandt"))) == crew(sql, "Lena Brandt")
    assert not shop.ask(CREW.format("Mia Lund")).answers
    assert not shop.ask(CREW.format("Chai")).taught


@pytest.mark.parametrize(
    ("taught", "notation", "asked", "query"),
    [
        (
            "blorps in 1997",
            "count(order.where(shipped_date == 1997))",
            "blorps in March 1998",
            "shipped_date LIKE '1998-03%'",
        ),
        (
            "blorps in March",
            "count(order.where(month_of_year(order_date) == 3))",
            "blorps in July",
            "order_date LIKE '%-07-%'",
        ),
        (
            "blorps from 50 to 90",
            "count(order.where(50 <= freight <= 90))",
            "blorps from 20 to 150",
            "freight BETWEEN 20 AND 150",
        ),
        (
            "blorps of the UK",
            'count(order.where(customer.country == "UK"))',
            "blorps of Spain",
            "customer_id = 7",
        ),
        ("blorps of the top 3", "count(order.top(freight, 3))", "blorps of the top five", "id <= 5"),
        (
            "blorps with ol",
            'count(order.where(contains(customer.name, "ol")))',
            "blorps with Elm",
            "customer_id = 5",
        ),
    ],
)
def test_numbers_dates_values_limits_and_texts_are_slots(shop, sql, taught, notation, asked, query):
    teach_notation(shop, taught, notation)
    assert labels(shop.ask(asked)) == [str(sql(f"SELECT count(*) FROM orders WHERE {query}")[0][0])]


@pytest.mark.parametrize(
    "asked",
    [
        "blorps < 50",
        "blorps > Chai",
        "blorps > March 1997",
        "no blorps > 50",
        "blorps > 50 or 60",
        "blorps > -",
    ],
)
def test_another_sign_word_or_kind_of_value_is_another_wording(shop, asked):
    teach_notation(shop, "blorps > 50", "count(order.where(freight > 50))")
    assert not shop.ask(asked).taught


def test_idle_words_and_the_form_of_a_possessive_do_not_count(shop):
    teach_notation(shop, "What is Ida Voss's top glorp?", 'max("Ida Voss".inv(manager), salary)')
    for asked in (
        "Omar Reyes's top glorp",
        "Please tell me the top glorp of Omar Reyes",
        "what's Omar Reyes's top glorp",
    ):
        assert labels(shop.ask(asked)) == ["6910"]
    for asked in (
        "Is Omar Reyes's top glorp?",
        "Omar Reyes's can top glorp",
        "Who is Omar Reyes top glorp of?",
        "whose top glorp is Omar Reyes",
    ):
        assert not shop.ask(asked).taught


def test_a_name_that_is_said_twice_or_used_in_two_ways_is_not_half_replaced(shop):
    teach_notation(shop, "zorp Ida Voss with Ida Voss", '"Ida Voss".salary + "Ida Voss".bonus')
    assert labels(shop.ask("zorp Mia Lund with Mia Lund")) == ["6470"]
    assert not shop.ask("zorp Mia Lund with Ida Voss").taught
    teach_notation(shop, "blorp 3", "order.where(freight > 3).top(freight, 3)")
    assert not shop.ask("blorp 4").taught


def test_namesakes_are_offered_and_each_taught_one_stays(kb_of):
    kb = kb_of(NAMESAKES, "people.ttl")
    teach = {"op": "Follow", "path": ["http://example.org/zq1"]}
    kb.teach("glorp Ann Roe", tree={**teach, "source": {"op": "Things", "items": ["http://example.org/ann"]}})
    assert labels(kb.ask("glorp Ann Roe")) == ["Oslo"]
    unsure = kb.ask("glorp Bo Lund")
    assert not unsure.answers and 'Several things are called "Bo Lund"' in unsure.reason
    ids = {labels(kb.ask("glorp Bo Lund", reading=each.id))[0]: each.id for each in unsure.alternatives}
    assert set(ids) == {"Rome", "Bern"} and kb.ask("glorp Bo Lund", min_confidence=0).answers
    kb.teach("glorp Bo Lund", reading=ids["Bern"])
    kb.teach("glorp Cy Dahl", answers=["Rome"])
    assert [labels(kb.ask(f"glorp {name}")) for name in ("Bo Lund", "Cy Dahl")] == [["Bern"], ["Rome"]]


def test_a_name_may_stand_for_all_its_namesakes_and_have_its_type_after_it(kb_of):
    kb = kb_of(NAMESAKES + ':di a :Person; rdfs:label "Di Berg"; :zq1 :oslo .', "people.ttl")
    kb.teach("where does a Bo Lund person glorp", answers=["Rome", "Bern"])
    assert labels(kb.ask("where does a Cy Dahl glorp")) == ["Bern", "Rome"]
    assert labels(kb.ask("where does a Di Berg person glorp")) == ["Oslo"]


def test_a_thing_of_another_kind_is_only_offered_unless_a_class_joins_the_two(kb_of):
    more = """:ark a :Ship; rdfs:label "Grey Ark"; :zq1 :rome . :Pilot rdfs:subClassOf :Person .
        :eva a :Pilot; rdfs:label "Eva Holm"; :zq1 :bern ."""
    kb = kb_of(NAMESAKES + more, "people.ttl")
    wording = kb.teach("glorp Ann Roe", answers=["Oslo"]).correction.model_dump() | {"words": []}
    kb.import_glossary(json.dumps({"corrections": [wording]}))
    assert labels(kb.ask("glorp Eva Holm")) == ["Bern"]
    offered = kb.ask("glorp Grey Ark")
    assert not offered.answers
    assert labels(kb.ask("glorp Grey Ark", reading=offered.alternatives[0].id)) == ["Rome"]


@pytest.mark.parametrize("name", ["Zed Quux", "Mia Lumd", "Okafor", "Zed Voss"])
def test_an_unknown_or_doubtful_name_never_gets_a_no(shop, name):
    teach_notation(shop, "does Ida Voss glorp Omar Reyes", '"Omar Reyes".manager == "Ida Voss"')
    assert labels(shop.ask("does Ida Voss glorp Mia Lund")) == ["no"]
    assert not shop.ask(f"does Ida Voss glorp {name}").answers


def test_a_reading_of_the_model_can_be_taught_asked_for_and_taught_again(kb_of):
    kb, question = kb_of(NAMESAKES, "people.ttl"), "How old is Bo Lund?"
    reply = kb.ask(question, min_confidence=1)
    first, second = reply.alternatives[:2]
    given = [labels(kb.ask(question, reading=each.id)) for each in (first, second)]
    assert not reply.answers and given[0] != given[1]
    assert labels(kb.teach(question, reading=second.id).reply) == labels(kb.ask(question)) == given[1]
    assert labels(kb.ask(question, reading=first.id)) == given[0]
    kb.teach(question, reading=first.id)
    assert labels(kb.ask(question)) == given[0] and len(kb.glossary().corrections) == 1


def test_a_later_correction_of_the_wording_replaces_the_earlier(shop):
    teach_notation(shop, "glorp of Ida Voss", '"Ida Voss".salary')
    teach_notation(shop, "glorp of Chai", '"Chai".cost')
    teach_notation(shop, "Glorp of Mia Lund?", '"Mia Lund".bonus')
    assert [labels(shop.ask(f"glorp of {name}")) for name in ("Ida Voss", "Tofu")] == [["150"], ["1.75"]]
    shop.teach("glorp of Tom Okafor", decline=True)
    assert not shop.ask("glorp of Mia Lund", min_confidence=0).answers
    assert [each.question for each in shop.glossary().corrections] == ["glorp of Chai", "glorp of Tom Okafor"]


def test_a_decline_holds_for_others_unless_only_a_fact_was_lacking(shop):
    reading = shop.ask("What is the salary of Ida Voss?").reading
    taught = shop.teach("What is the salary of Ida Voss?", decline=True)
    for name in ("Ida Voss", "Mia Lund"):
        reply = shop.ask(f"what is the salary of {name}", min_confidence=0)
        assert (reply.answers, reply.taught) == (
            [],
            [taught.correction.id],
        ) and "taught to decline" in reply.reason
    assert labels(shop.ask("What is the salary of Ida Voss?", reading=reading.id)) == ["9100"]
    shop.teach("Who is the manager of Ida Voss?", decline=True)
    assert labels(shop.ask("Who is the manager of Mia Lund?")) == ["Omar Reyes"]
    shop.teach("What is the bonus of Zed Quux?", decline=True)
    assert labels(shop.ask("What is the bonus of Mia Lund?")) == ["290"]


def test_follow_ups_use_corrections_and_can_be_corrected(shop, sql):
    first = shop.teach(CREW.format("Omar Reyes"), answers=crew(sql, "Omar Reyes")).reply
    assert labels(shop.ask("and Lena Brandt?", context=first.context)) == ["Sofia Marin"]
    assert labels(shop.ask("What is his salary?", context=first.context)) == ["8370"]
    shop.teach("what is his zorp", answers=["185"], context=first.context)
    assert labels(shop.ask("what is Mia Lund's zorp")) == ["290"]
    listed = shop.ask("customers in Germany")
    teach_notation(
        shop,
        "only by the sea",
        'customer.where(country == "Germany", city == "Kiel")',
        context=listed.context,
    )
    assert labels(shop.ask("only by the sea", context=listed.context)) == ["Damson Stores"]
    with pytest.raises(InputError, match="not clear who"):
        shop.teach("what is his zorp", answers=["185"])


def test_a_corrections_word_serves_other_wordings_that_would_be_declined(shop):
    taught = shop.teach("what is the glorp of Ida Voss", answers=["9100"])
    assert [(each.name, each.target[-6:]) for each in taught.correction.words] == [("glorp", "salary")]
    for question, answer in {"who has the highest glorp": "Ida Voss", "average glorp": "6910"}.items():
        assert labels(shop.ask(question)) == [answer]


@pytest.mark.parametrize(
    ("question", "notation"),
    [
        ("how many customers are domestic", 'count(customer.where(country == "UK"))'),
        ("which employees are wealthy", "employee.where(salary > 8000)"),
        ("who is the grandboss of Mia Lund", '"Mia Lund".manager.manager'),
        ("what is the glorp of Mia Lund", '"Mia Lund".manager.salary'),
        ("what is the headcount of Omar Reyes", 'count(employee.where(manager == "Omar Reyes"))'),
        ("what is the payroll of Omar Reyes", 'sum(employee.where(manager == "Omar Reyes").salary)'),
        ("what is the glorp of Ida Voss", '"Ida Voss".where(it.bonus == 150).salary'),
        ("who does Omar Reyes coach", 'employee.where(manager == "Omar Reyes")'),
        ("whose minion is Mia Lund", '"Mia Lund".manager'),
        ("is Mia Lund a minion of Omar Reyes", '"Mia Lund".manager == "Omar Reyes"'),
        ("how cheap is Chai", '"Chai".cost'),
    ],
)
def test_a_word_that_means_more_than_one_step_is_not_learned(shop, question, notation):
    assert not teach_notation(shop, question, notation).correction.words


def test_a_word_for_a_value_does_not_become_one_for_its_column(kb_of):
    rows = (f"C-{at},{100 + at},{'yes' if at % 3 else 'no'}" for at in range(1, 31))
    kb = kb_of("\n".join(["Claim No,Amount,Approved", *rows]), "claims.csv")
    teach_notation(kb, "how many claims were rejected", 'count(claim.where(approved == "no"))')
    assert kb.ask("which claims were rejected").total in (0, 10)


def test_a_learned_word_is_tried_only_as_far_as_its_correction_showed(shop):
    teach_notation(shop, "who is the mentor of Mia Lund", '"Mia Lund".manager')
    teach_notation(shop, "what is the seniority of Ida Voss", '"Ida Voss".zq7')
    teach_notation(shop, "what is the zorp of Cedar Deli", '"Cedar Deli".country')
    assert labels(shop.ask("salary of Omar Reyes's mentor")) == ["9100"]
    for question in (
        "does Mia Lund mentor Omar Reyes",
        "who mentors the most employees",
        "who has the most seniority",
        "who has more seniority than Mia Lund",
        "which customers are zorp",
    ):
        assert not shop.ask(question).taught, question


@pytest.mark.parametrize(
    "way",
    [
        {},
        {"decline": True, "answers": ["x"]},
        {"answers": []},
        {"answers": "Oslo"},
        {"answers": [" "]},
        {"tree": {"op": "No"}},
        {"reading": "x"},
    ],
)
def test_a_correction_that_says_too_little_or_too_much_is_refused(shop, way):
    with pytest.raises(InputError):
        shop.teach("glorp of Ida Voss", **way)
    assert not shop.glossary().entries


WORDS = st.sampled_from(
    ["glorp", "of", "the", "The", "'s", "?", "<", "-5", "1997", "not", "is", "A", "Oslo", "é", "her"]
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(WORDS, max_size=4),
    st.sampled_from([*EMPLOYEES]),
    st.lists(WORDS, max_size=3),
    st.sampled_from([*CUSTOMERS]),
)
def test_the_very_question_gets_the_taught_answer_whatever_was_taught_before(
    shop, sql, before, name, after, other
):
    question = " ".join([*before, name, *after, other])
    try:
        teach_notation(shop, question, f'count(order.where(employee == "{name}", customer == "{other}"))')
    except InputError as refusal:
        assert "not clear who" in str(refusal)
        return
    keys = [*EMPLOYEES].index(name) + 1, [*CUSTOMERS].index(other) + 1
    ((count,),) = sql("SELECT count(*) FROM orders WHERE employee_id = ? AND customer_id = ?", *keys)
    assert labels(shop.ask(question)) == [str(count)]


@given(st.text(max_size=60), st.data())
def test_any_text_has_its_own_wording(text, data):
    tokens = tokens_of(text)
    cuts = sorted(data.draw(st.sets(st.integers(0, len(tokens.texts)), max_size=4)))
    slots = [range(*each) for each in zip(cuts[::2], cuts[1::2], strict=False) if each[1] - each[0] < 10]
    assert tuple(slots) in splits(wording_of(tokens, slots), tokens)
