"""The graphs that the page's tests read. Their questions are taught, so no test hinges on the model."""

import json
import random
import shutil
from datetime import date, timedelta

from kbqa import KnowledgeBase, exploring
from kbqa_ingest import load

from ..answering.replies import reply_to

EX = "http://example.org/"
MARKUP = "<img src=x onerror=console.log(1)><b>Bold</b> &amp;"
LONG = "Unbroken" * 20
EXTRA = f"""
@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Zardoz rdfs:label "Zardoz" ; :director <javascript:console.log(2)> ; :composer :Long .
<javascript:console.log(2)> rdfs:label "{MARKUP}" ; <http://schema.org/description> "{MARKUP}" ;
    a :Odd ; :odd "{MARKUP}" .
:Odd rdfs:label "{MARKUP}" . :odd rdfs:label "{MARKUP}" . :Long rdfs:label "{LONG}" .
:Cleopatra rdfs:label "Cleopatra" ; :director :Mankiewicz ;
    :castMember {", ".join(f":Extra_{n}" for n in range(120))} .
:College rdfs:label "Emmy Noether College" ; :country :France .
"""

ORDERS = 297
CUSTOMERS = f"""Client,Name,City,Postal code,Founded,Credit,Note
7000001,Ada Stone,Leeds,10115,1987,1250000,=1+1
7000002,Ada Stone,Porto,20095,2004,900,
7000003,Bo Lindqvist,Malmö,30159,1999,48000,"two, words"
7000004,{"The Very Long Trading Company of " * 3}Oz,Perth,40210,2011,,
"""
KEYS = {
    "customers": {"key": ["Client"]},
    "orders": {"links": [{"columns": ["Customer"], "table": "customers"}]},
}
REGIONS = {"North": 90, "South": 40, "East": -55, "West": 15, "Online": None}
QUESTIONS = {
    "List the orders in full": "order.select(it, ordered, amount, region)",
    "List the customers in full": "customer.select(it, client, postal_code, founded, credit, note)",
    "Who are our customers?": "customer",
    "What is the top credit?": "max(customer, credit)",
    "How many orders are there?": "count(order)",
    "Show profit by region": "order.group(region).select(key, sum(it, profit), count(it))",
    "Show the first orders": "order.select(it, region).sort(year(ordered)).limit(2)",
    "Show takings by product": "order.group(product).select(key, sum(it, amount))",
    "Show takings by customer": "order.group(customer).select(key, sum(it, amount))",
    "Show takings by month": "order.group(month(ordered)).select(key, sum(it, amount))",
    "Show yearly profit by region": "order.group(year(ordered), region).select(key, key2, sum(it, profit))",
}


def films(demo_kb, folder):
    (folder / "extra.ttl").write_text(EXTRA)
    with KnowledgeBase(shutil.copytree(demo_kb, folder / "kb")) as kb:
        load(kb, folder / "extra.ttl")
        exploring.build_index(kb)
        exploring.embed(kb)
    return folder / "kb"


def shop(folder):
    (folder / "customers.csv").write_text(CUSTOMERS, encoding="utf-8")
    (folder / "orders.csv").write_text("Order id,Customer,Region,Product,Ordered,Amount,Profit\n" + orders())
    (folder / "mapping.json").write_text(json.dumps({"tables": KEYS}))
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "customers.csv", folder / "orders.csv", mapping=folder / "mapping.json")
        for question, notation in QUESTIONS.items():
            kb.teach(question, tree=reply_to(kb, notation).tree)
    return folder / "kb"


def orders():
    seeded, lines = random.Random(0), []
    for number in range(ORDERS):
        region, profit = seeded.choice(list(REGIONS.items()))
        cells = (
            100_001 + number,
            7_000_001 + seeded.randrange(4),
            region,
            f"Model {seeded.randrange(40)}",
            date(2022, 1, 1) + timedelta(seeded.randrange(1095)),
            round(10 ** seeded.uniform(0.5, 4.5)),
            "" if profit is None else profit + seeded.randrange(-9, 9),
        )
        lines.append(",".join(map(str, cells)) + "\n")
    return "".join(lines)
