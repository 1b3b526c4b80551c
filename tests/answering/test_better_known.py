import pytest


def people(awards):
    return (
        "@prefix : <http://example.org/> .\n"
        ":Ada_Quill a :Person ; :birthplace :Tarn .\n"
        ":Bo_Quill a :Person ; :birthplace :Orra .\n"
        ":Cy_Dunn a :Person ; :birthplace :Fell ; :award :Prize_0 .\n"
    ) + "".join(f":Bo_Quill :award :Prize_{at} .\n" for at in range(awards))


@pytest.mark.parametrize(("awards", "answers"), [(0, []), (30, ["Orra"])])
def test_a_namesake_answers_only_if_it_has_far_more_facts(kb_of, awards, answers):
    reply = kb_of("people.ttl", people(awards)).ask("What is the birthplace of Quill?")
    assert [each.label for each in reply.answers] == answers
    assert "Ada Quill" in [each.subject.label for each in reply.alternatives]
