"""A group by, a filtered sum and a top 10 on one large table, against DuckDB and Oxigraph."""

from functools import partial
from statistics import geometric_mean

import analytics
import duckdb

from kbqa import KnowledgeBase
from kbqa.evaluation.second_opinion import Oxigraph
from kbqa.ntriples import iri_text
from peers.report import Ratio, Section, figure
from peers.workshop import Workshop

_SQL = {
    "group-by": "SELECT region, sum(amount) FROM sales GROUP BY region",
    "filtered sum": "SELECT sum(amount) FROM sales WHERE quantity > 5",
    "top 10": "SELECT id, amount FROM sales ORDER BY amount DESC LIMIT 10",
}
_SPARQL = {
    "group-by": "SELECT ?r (SUM(?a) AS ?sum) {{ ?s {region} ?r ; {amount} ?a }} GROUP BY ?r",
    "filtered sum": "SELECT (SUM(?a) AS ?sum) {{ ?s {quantity} ?q ; {amount} ?a FILTER(?q > 5) }}",
    "top 10": "SELECT ?s ?a {{ ?s {amount} ?a }} ORDER BY DESC(?a) LIMIT 10",
}
_FACTS_A_ROW = 14


def measure(shop: Workshop) -> Section:
    count = shop.large_facts // _FACTS_A_ROW
    location = analytics.loaded(shop.work / "aggregates", analytics.sales, count)
    own = [analytics.in_new_process(partial(analytics.times_of, location, name)) for name in _SQL]
    database = duckdb.connect()
    database.read_csv(str(location.with_suffix(".csv")), dtype={"amount": "DECIMAL(18, 2)"}).create("sales")
    with KnowledgeBase(location) as kb, kb.store.snapshot() as graph:
        oxigraph = Oxigraph(kb)
        ids = {each.label: iri_text(each.id) for each in graph.relations().values()}
    times = {
        "kbqa": [each.warm for each in own],
        "kbqa, first run": [each.first for each in own],
        "DuckDB": [
            analytics.milliseconds(lambda sql=sql: database.execute(sql).fetchall(), analytics.WARM_RUNS)
            for sql in _SQL.values()
        ],
        "Oxigraph": [
            analytics.milliseconds(partial(oxigraph.rows, each.format(**ids)), 3) for each in _SPARQL.values()
        ],
    }
    means = {name: geometric_mean(each) for name, each in times.items()}
    return Section(
        title="Groups, sums and rankings",
        method=(
            f"On a table of {count:,} rows, from the query to its rows, with no English to read. A time is "
            f"the median of {analytics.WARM_RUNS} runs, or of 3 for Oxigraph, and a first run is in a new "
            "process. kbqa also gathers a page of triples. DuckDB has its own typed table and every core, "
            "and Oxigraph has kbqa's triples in memory. A ratio is of the geometric means."
        ),
        rows=[["Milliseconds", *_SQL], *([name, *map(figure, each)] for name, each in times.items())],
        ratios=[
            Ratio(
                name=f"Aggregates on {count:,} rows, times as fast as: {peer}",
                value=means[peer] / means["kbqa"],
            )
            for peer in ("DuckDB", "Oxigraph")
        ],
        bars=means,
        unit="milliseconds, geometric mean; less is better",
    )
