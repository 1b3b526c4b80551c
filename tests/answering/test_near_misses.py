"""Questions that are one word away from something that the graph knows. They are model-written."""

import pytest

BANDS = """@prefix : <http://example.org/> .
:Red_Meridian a :Band ; :member :Karl_Ostby, :Nina_Pell, :Owen_Drake ; :formedIn :Porto ; :yearFormed 2004 .
:Velvet_Anvil a :Band ; :member :Lena_Voss ; :formedIn :Leeds ; :yearFormed 2010 .
:Karl_Ostby a :Person ; :birthPlace :Cork ; :birthDate "1966-09-09" ; :instrument :Piano .
:Nina_Pell a :Person ; :birthPlace :Leeds ; :birthDate "1984-12-30" ; :instrument :Guitar .
:Owen_Drake a :Person ; :birthPlace :Porto ; :birthDate "1979-05-05" ; :instrument :Drums .
:Lena_Voss a :Person ; :birthPlace :Ghent ; :birthDate "1988-08-18" ; :occupation :Chemist .
:Slow_Copper a :Album ; :artist :Red_Meridian ; :releaseDate "2009-02-01" ; :producer :Karl_Ostby .
:Night_Tram a :Album ; :artist :Red_Meridian ; :releaseDate "2015-02-01" ; :producer :Nina_Pell .
:Leeds a :City . :Cork a :City . :Porto a :City . :Ghent a :City .
"""
STAFF = """Name,Department,Salary,Start date
Alice Brandt,Sales,54000,2018-03-01
Bruno Costa,Sales,51000,2020-07-15
Chen Wu,Engineering,72000,2017-01-09
"""
ORDERS = """Order,Customer,Product,Price
A101,Ann Hale,Lamp,40
A102,Ann Hale,Desk,300
A103,Bo Finn,Lamp,45
A104,Bo Finn,Lamp,42
"""
STILL_MISREAD = pytest.mark.xfail(strict=True, reason="the shipped model takes a near relation for this one")
DRUGS = "Aspirin\ttreats\tFever\nIbuprofen\ttreats\tArthritis\nSalbutamol\ttreats\tAsthma\n"


def labels(reply):
    return sorted(answer.label for answer in reply.answers)


def assert_declined_for(reply, words):
    assert reply.answers == []
    assert f'"{words}"' in reply.reason


@pytest.mark.parametrize(
    ("question", "noun"),
    [
        ("Which dentists were born in Cork?", "dentists"),
        ("Which dentist was born in Ghent?", "dentist"),
        ("How many lawyers were born in Leeds?", "lawyers"),
        ("Which restaurants were formed in Leeds?", "restaurants"),
        ("Which women were born in Cork?", "women"),
    ],
)
def test_a_noun_that_the_graph_does_not_know_is_not_dropped(kb_of, question, noun):
    assert_declined_for(kb_of("bands.ttl", BANDS).ask(question), noun)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which people were born in Cork?", ["Karl Ostby"]),
        ("Which groups were formed in Leeds?", ["Velvet Anvil"]),
    ],
)
def test_a_broad_or_related_noun_does_no_harm(kb_of, question, expected):
    assert labels(kb_of("bands.ttl", BANDS).ask(question)) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which musicians were born in Cork?", "Karl Ostby"),
        ("Which scientists were born in Ghent?", "Lena Voss"),
    ],
)
def test_a_noun_that_the_graph_only_suggests_leaves_the_right_reading_on_offer(kb_of, question, expected):
    assert labels(kb_of("bands.ttl", BANDS).ask(question, min_confidence=0)) == [expected]


def test_a_broad_noun_stands_for_the_rows_of_a_table_and_a_profession_does_not(kb_of):
    kb = kb_of("staff.csv", STAFF)
    assert labels(kb.ask("Which people work in Engineering?")) == ["Chen Wu"]
    assert labels(kb.ask("Which dentists work in Engineering?")) == []


def test_an_alias_makes_a_noun_known(kb_of):
    kb = kb_of("bands.ttl", BANDS)
    kb.add_alias("http://example.org/Person", "dentist")
    assert labels(kb.ask("Which dentists were born in Cork?")) == ["Karl Ostby"]


def test_a_declined_reading_can_still_be_had(kb_of):
    kb, question = kb_of("bands.ttl", BANDS), "Which dentists were born in Cork?"
    guessed = kb.ask(question, min_confidence=0)
    assert guessed.confidence < 0.5
    assert labels(guessed) == labels(kb.ask(question, reading=kb.ask(question).alternatives[0].id))
    assert labels(guessed) == ["Karl Ostby"]


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("What is Alice Brandt's bonus?", "bonus"),
        ("What is the average bonus in Sales?", "bonus"),
        ("When did Bruno Costa leave?", "leave"),
        ("Who is the tallest in Sales?", "tallest"),
        pytest.param("Who is the youngest in Sales?", "youngest", marks=STILL_MISREAD),
    ],
)
def test_a_missing_column_is_not_answered_by_a_near_one(kb_of, question, word):
    assert_declined_for(kb_of("staff.csv", STAFF).ask(question), word)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is Alice Brandt's wage?", ["54000"]),
        ("When did Bruno Costa join?", ["2020-07-15"]),
        ("Who is the newest employee?", ["Bruno Costa"]),
        ("Who is the best paid in Sales?", ["Alice Brandt"]),
    ],
)
def test_another_word_for_a_column_is_answered(kb_of, question, expected):
    assert labels(kb_of("staff.csv", STAFF).ask(question)) == expected


def test_a_treatment_is_no_cause(kb_of):
    assert_declined_for(kb_of("drugs.tsv", DRUGS).ask("What causes fever?"), "causes")


@pytest.mark.xfail(strict=True, reason="the shipped model declines this one, and only offers it")
def test_a_treatment_is_a_cure(kb_of):
    assert labels(kb_of("drugs.tsv", DRUGS).ask("What cures fever?")) == ["Aspirin"]


def test_a_date_is_no_size(kb_of):
    kb = kb_of("bands.ttl", BANDS)
    assert_declined_for(kb.ask("What is the longest album by Red Meridian?"), "longest")
    assert labels(kb.ask("What is the latest album by Red Meridian?")) == ["Night Tram"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which bands have members born in Ghent?", ["Velvet Anvil"]),
        ("Which albums have producers born in Cork?", ["Slow Copper"]),
        ("Which albums were produced by people born in Leeds?", ["Night Tram"]),
        ("Who is the youngest member of Red Meridian?", ["Nina Pell"]),
    ],
)
def test_a_relation_that_is_named_is_taken(kb_of, question, expected):
    assert labels(kb_of("bands.ttl", BANDS).ask(question)) == expected


def test_a_date_column_is_no_step(kb_of):
    kb = kb_of("shops.csv", "Name,City,Opened\nAlder Bakery,York,2004\nCedar Deli,Hull,1998\n")
    assert labels(kb.ask("Which shops have opened up in York?", min_confidence=0.5)) == ["Alder Bakery"]


def test_no_other_relation_stands_in_for_a_named_step(town):
    """A member of the cast was born there, and no director."""
    reply = town.ask("Which films were directed by people born in Tessel?")
    assert reply.answers == []
    assert "no match" in reply.reason and "director" in reply.reason


@pytest.mark.parametrize(
    ("question", "expected"),
    [("How many customers ordered a Lamp?", "2"), ("How many orders are for a Lamp?", "3")],
)
def test_a_count_of_a_column_counts_each_value_once(kb_of, question, expected):
    assert labels(kb_of("orders.csv", ORDERS).ask(question)) == [expected]


@pytest.mark.parametrize(
    "question",
    [
        "Are all tankers longer than 10 m?",
        "Is every tanker over 10 m long?",
        "Are the tankers all over 10 m?",
    ],
)
def test_one_example_does_not_show_that_all_are_so(kb_of, question):
    kb = kb_of(
        "ships.csv", "Name,Kind,Length m\nAlba,tanker,120\nBorea,tanker,8\nCorva,ferry,60\nEos,ferry,70"
    )
    assert labels(kb.ask(question)) in ([], ["no"])
    assert labels(kb.ask("Is any tanker longer than 10 m?")) == ["yes"]


FAULTS = """Fault,Severity,Reported,Trades
Leaking tap,Low,2024-03-01,Plumber
Loose rail,Medium,2024-03-04,Joiner; Painter
Broken boiler,High,2024-03-09,Plumber; Electrician
Dead socket,High,2024-04-02,Electrician
Cracked pane,Low,2024-04-05,Joiner; Glazier
Damp wall,Medium,2024-04-11,Plumber; Painter
"""


@pytest.mark.parametrize(
    "question",
    [
        "Which faults have a severity above Low?",
        "How many faults are Medium or worse?",
        "faults with severity at least Medium",
        "When was the Broken boiler repaired?",
        "Who reported the Dead socket?",
    ],
)
def test_an_order_of_words_or_an_event_that_the_table_lacks_is_declined(kb_of, question):
    assert kb_of("faults.csv", FAULTS).ask(question).answers == []


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which faults have a severity of Low?", ["Cracked pane", "Leaking tap"]),
        ("When was the Broken boiler reported?", ["2024-03-09"]),
        ("Which faults only need the trade Plumber?", ["Leaking tap"]),
    ],
)
def test_their_twins_are_answered(kb_of, question, expected):
    assert labels(kb_of("faults.csv", FAULTS).ask(question)) == expected
