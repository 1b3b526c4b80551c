import pytest

PEOPLE = """@prefix : <http://example.org/> .
:Ada_Quill :archive_id "k1" ; :birthplace :Tarn .
:Bo_Marsh :archive_id "k2" ; :employer :Orra_Mills .
:Cy_Dunn :archive_id "k3" .
"""


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("What is the birthplace of Ada Quill?", ["Tarn"]),
        ("What is the archive id of Bo Marsh?", ["k2"]),
        ("What is the birthplace of Cy Dunn?", []),
    ],
)
def test_a_first_question_about_an_untyped_thing_with_an_external_id(kb_of, question, answers):
    assert [each.label for each in kb_of("people.ttl", PEOPLE).ask(question).answers] == answers
