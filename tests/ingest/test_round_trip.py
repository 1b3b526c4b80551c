import pyoxigraph as ox
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from kbqa import ntriples
from kbqa.ids import canonical_id, canonical_relation
from kbqa.ntriples import XSD
from kbqa.store.protocol import Term
from kbqa_ingest.batches import LANG_STRING

TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from('"\\\n\r\t <>.#@'), max_size=8)
SPELLINGS = st.builds(str.__add__, st.sampled_from(["http://e.org/", "urn:x:", "/m/0", "A "]), TEXT)
IDS = SPELLINGS.map(canonical_id)
VALUES = st.builds(
    Term, TEXT, st.sampled_from([XSD + "string", XSD + "integer", "own type"]), st.none()
) | st.builds(Term, TEXT, st.just(LANG_STRING), st.sampled_from(["en", "de-ch"]))
RELATIONS = SPELLINGS.map(canonical_relation) | st.sampled_from(["name", "description"])
TRIPLES = st.sets(st.tuples(IDS, RELATIONS, IDS.map(Term) | VALUES), min_size=1, max_size=30)


@settings(
    max_examples=10, phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(TRIPLES)
def test_export_and_reload_gives_the_same_triples(bench, triples):
    bench.load(
        "g.nt", "\n".join(ntriples.line(*triple) for triple in triples), replace=True, force=True, strict=True
    )
    assert bench.terms() == triples
    exported = "".join(bench.kb.export())
    assert len(list(ox.parse(exported, ox.RdfFormat.N_TRIPLES))) == len(triples)
    bench.load("export.nt", exported, replace=True, force=True, strict=True)
    assert bench.terms() == triples


def test_tables_and_blank_nodes_survive_export(bench):
    bench.load("t.csv", "name,Born city\nIda,Ansa\n")
    bench.load("g.ttl", "<a> <p> [ <q> 1 ] .")
    before = bench.terms()
    bench.load("export.nt", "".join(bench.kb.export()), replace=True, force=True)
    assert bench.terms() == before
