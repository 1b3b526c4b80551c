import pytest

from kbqa import KnowledgeBase
from kbqa.linking.all_names import link_all
from kbqa.linking.links import Match
from kbqa.linking.question import Question
from kbqa_ingest import load

TABLES = {
    "staff": """\
name,g,team,title,country,contract,site,speaks,base salary
Zoe Kamara,F,HR,Sr. Engineer,DE,FT,NYC,en,10
Ian Frome,M,R&D,VP,IN,PT,LA,fr,20
Ada Okoye,F,IT,Analyst II,US,FT,SF,ja,30
Bo Lindqvist,M,FS,Jr. Engineer,MX,FT,St. Louis,en,40
Cy Marsh,M,Operations,VP,CA,PT,SD,sv,50
Di Novak,F,TA,Analyst II,SR,FT,Mount Vernon,en,60
Ed Quill,M,S&M,Sr. Engineer,IE,FT,NYC,en,70
""",
    "sales": """\
item,dest,origin,paid in,fit,colour,method,router,marital
Boot,CA,DEU,EUR,S,Blk,CC,rtr-01,D
Parka,DE,FRA,USD,M,White,Wire,rtr-02,W
Belt,TX,GBR,JPY,L,Blk,CC,rtr-01,D
Cap,VA,USA,EUR,XL,White,COD,rtr-10,W
Sock,ON,DEU,USD,M,Blk,Wire,rtr-02,D
""",
}


@pytest.fixture(scope="module")
def kbs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("codes")
    with KnowledgeBase(folder / "staff") as staff, KnowledgeBase(folder / "sales") as sales:
        kbs = {"staff": staff, "sales": sales}
        for name, kb in kbs.items():
            (folder / f"{name}.csv").write_text(TABLES[name])
            load(kb, folder / f"{name}.csv")
        yield kbs


def linked(kb, text):
    with kb.store.snapshot() as graph:
        answerer = kb.answerer(graph)
        question = Question(text, answerer.model.networks)
        schema = answerer.parser(answerer.executor(graph)).schema
        links = link_all(question, graph, schema.profiles, schema.label_stems, None)
        return {
            (question.as_typed(span), each.name)
            for span, found in links.items()
            for each in found
            if each.match <= Match.SHORT
        }


@pytest.mark.parametrize(
    ("table", "text", "name"),
    [
        ("staff", "who is in [human resources]", "HR"),
        ("staff", "how many [part-time] people", "PT"),
        ("staff", "who works [part time]", "PT"),
        ("staff", "Who is in [New York]?", "NYC"),
        ("staff", "who is in [los angeles]", "LA"),
        ("staff", "Who works in [San Diego]?", "SD"),
        ("staff", "total salary in [research and development]", "R&D"),
        ("staff", "total salary in [sales and marketing]", "S&M"),
        ("staff", "who is on the [field service] team", "FS"),
        ("staff", "list the [vice presidents]", "VP"),
        ("staff", "Who is in [Germany]?", "DE"),
        ("staff", "how many [Germans]", "DE"),
        ("staff", "how many new [Canadian] people", "CA"),
        ("staff", "who speaks [Japanese]", "ja"),
        ("staff", "how many [women]", "F"),
        ("staff", "average salary of [male] people", "M"),
        ("staff", "how many [senior engineers]", "Sr. Engineer"),
        ("staff", "who is in [Saint Louis]", "St. Louis"),
        ("staff", "who is in [Mt. Vernon]", "Mount Vernon"),
        ("staff", "who is an [analyst 2]", "Analyst II"),
        ("staff", "how many people are in [it]", "IT"),
        ("staff", "how many people in the [us] are remote", "US"),
        ("staff", "How many people are in [IN]?", "IN"),
        ("sales", "what went to [Delaware]", "DE"),
        ("sales", "what went to [Ontario]", "ON"),
        ("sales", "what came from [Germany]", "DEU"),
        ("sales", "what came from the [UK]", "GBR"),
        ("sales", "how many sales in [euros]", "EUR"),
        ("sales", "how many are [extra large]", "XL"),
        ("sales", "how many are [medium]", "M"),
        ("sales", "how many are [black]", "Blk"),
        ("sales", "how many by [credit card]", "CC"),
        ("sales", "what is on [rtr-1]", "rtr-01"),
    ],
)
def test_words_are_linked_to_their_stored_short_form(kbs, table, text, name):
    typed = text[text.index("[") + 1 : text.index("]")]
    found = linked(kbs[table], text.replace("[", "").replace("]", ""))
    assert found == {(typed, name)}


@pytest.mark.parametrize(
    ("table", "text"),
    [
        ("staff", "what is the total amount"),
        ("staff", "who is currently active"),
        ("staff", "who got a free sandwich"),
        ("staff", "who takes public transport"),
        ("staff", "What is the salary of Peter Thiel?"),
        ("staff", "Who works in Santa Fe?"),
        ("staff", "Who is in Delaware?"),
        ("staff", "Who is in Portugal?"),
        ("staff", "Who is in New Mexico?"),
        ("staff", "Who is in South America?"),
        ("staff", "Who is in Northern Ireland?"),
        ("staff", "who is senior"),
        ("staff", "who has a medium salary"),
        ("staff", "who works for us"),
        ("sales", "what went to Canada"),
        ("sales", "what went to West Virginia"),
        ("sales", "how many were bought by men"),
        ("sales", "what is on offer"),
    ],
)
def test_a_code_is_not_linked_by_chance(kbs, table, text):
    assert not linked(kbs[table], text)


def test_a_preposition_is_no_code(kbs):
    assert linked(kbs["staff"], "How many people are in operations?") == {("operations", "Operations")}
