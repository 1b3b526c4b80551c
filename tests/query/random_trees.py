"""A seeded graph with an ontology, odd values and mediators, and random query trees over it."""

from itertools import product

from kbqa.ntriples import XSD, XSD_STRING
from kbqa.query import tree as t
from kbqa.query.tree import Comparison, Function
from kbqa.store.protocol import Step
from kbqa.vocabulary import OWL, RDF, RDFS, WIKIBASE, WIKIDATA

BASE = "http://example.org/"
DBPEDIA = "http://dbpedia.org/datatype/"
THINGS = [
    *(BASE + name for name in ("Ana", "Bo", "Cy", "Di", "Ed", "Flo")),
    'say "hi"',
    "a}{b",
    "back\\slash",
    "_:someone",
]
CLASSES = [BASE + name for name in ("Animal", "Mammal", "Dog", "Hound")]
TEXTS = ['O"Neil', "} UNION {", "C:\\new\\table", "line\nbreak", "Zürich", "zoo"]
SAYINGS = [("Zoo", "fr"), ("Zoo", "de"), ("Tiergarten", "de-at"), ("zoo", "en"), ("Zoo", "del")]
TRANSLATED = [RDFS + "label", RDFS + "comment", BASE + "saying"]
LINKS = ["likes", "knows", "partOf", "admires", "likedBy"]
VALUES = {
    "size": ["9", "10", "10.0", "-3", "1,200", "1e2", "0", "0.1", "0.7", "unknown", "9007199254740993"],
    "price": ["$5", "$40", "$1,000", "$5.50", "7"],
    "height": [("1250", DBPEDIA + "foot"), ("828", DBPEDIA + "metre"), ("381", DBPEDIA + "metre"), "0.4 km"],
    "born": ["1899-12-31", "1900-01-01", "1900-06-15", "1961-8-4", "2000-02-29", "0000-00-00", "-0044-03-15"],
    "seen": ["2020-01-01T23:00:00-05:00", "2020-01-02T01:00:00Z", "2020-03-02T04:00:00.5Z", "2019-12-31"],
    "year": ["1899", "1900", "2001"],
    "lasts": ["PT12M", "PT3M20S", "200 s"],
    "died": ["1950", "1950-03-04", "1972-05", ("1972", XSD + "gYear"), "2001-09-09", "1999-01-01"],
    "opens": ["09:30", ("14:00:00", XSD + "time"), "9:30 am", "23:59:59.5"],
    "active": [("true", XSD + "boolean"), ("0", XSD + "boolean"), "yes", "No"],
}
BOUNDS = {
    "size": ["10", "9.5", "-1"],
    "price": ["5", "$40"],
    "height": ["381 m", "1300 feet"],
    "born": ["1900", "1900-06", "1900-06-15", "400 BC"],
    "seen": ["2020-01-02", "2020"],
    "year": ["1900"],
    "lasts": ["10 minutes", "200"],
    "died": ["1972", "1960-06", "2001-09-09"],
    "opens": ["09:30", "12:00"],
    "active": ["yes", "false"],
}
AMOUNTS, DATES = ["size", "price", "height", "lasts"], ["born", "seen", "died"]
CLAIM, STATED = WIKIDATA + "prop/P39", WIKIDATA + "prop/statement/P39"
TIMES = [f"{WIKIDATA}prop/qualifier/{property}" for property in ("P580", "P582", "P585")]
ORDERS = [Comparison(sign) for sign in ("=", "!=", "<", "<=", ">", ">=")]
AXIOMS = [
    (BASE + "partOf", RDF + "type", OWL + "TransitiveProperty"),
    (BASE + "knows", RDF + "type", OWL + "SymmetricProperty"),
    (BASE + "admires", RDFS + "subPropertyOf", BASE + "likes"),
    (BASE + "partOf", RDFS + "subPropertyOf", BASE + "knows"),
    (BASE + "likedBy", OWL + "inverseOf", BASE + "likes"),
    (CLASSES[1], RDFS + "subClassOf", CLASSES[0]),
    (CLASSES[2], RDFS + "subClassOf", CLASSES[1]),
    (CLASSES[1], RDFS + "subClassOf", CLASSES[2]),
    (CLASSES[3], OWL + "equivalentClass", CLASSES[2]),
    (THINGS[0], OWL + "sameAs", THINGS[1]),
    (THINGS[4], OWL + "sameAs", THINGS[1]),
]


def triples(random):
    """Rows of subject, relation, object, datatype and language."""
    for subject in THINGS:
        for relation in LINKS:
            yield from ((subject, BASE + relation, each, None, None) for each in _some(random, THINGS))
        yield from ((subject, RDF + "type", each, None, None) for each in _some(random, CLASSES))
        for relation, values in {**VALUES, "motto": TEXTS}.items():
            for value in _some(random, values):
                text, datatype = value if isinstance(value, tuple) else (value, XSD_STRING)
                yield subject, BASE + relation, text, XSD + "integer" if value == "9" else datatype, None
        name = "Someone" if subject.startswith("_:") else random.choice(["Ann", "ann", "Bob", "Zed"])
        yield subject, RDFS + "label", name, XSD_STRING, None
        yield subject, RDFS + "label", "Étranger", RDF + "langString", "fr"
        for relation, (text, tag) in product(TRANSLATED, SAYINGS[THINGS.index(subject) % 6 :][:3]):
            yield subject, relation, text, RDF + "langString", tag
    for number in range(10):
        role = f"_:role{number}"
        yield random.choice(THINGS), BASE + "acted", role, None, None
        yield role, BASE + "film", random.choice(THINGS), None, None
        yield role, BASE + "motto", random.choice(TEXTS), XSD_STRING, None
    yield from ((each, RDFS + "label", each[len(BASE) :], XSD_STRING, None) for each in CLASSES)
    yield from ((*axiom, None, None) for axiom in AXIOMS if random.random() < 0.5)
    if random.random() < 0.5:
        yield from _statements(random)


def _statements(random):
    for number in range(16):
        statement = f"{WIKIDATA}entity/statement/Q1-0b8bd71b-926a-65ca-3fa7-2e5d9103e4{number:02}"
        rank = random.choice(["Normal", "Normal", "Preferred", "Deprecated"])
        yield random.choice(THINGS[:5]), CLAIM, statement, None, None
        yield statement, STATED, random.choice(THINGS), None, None
        yield statement, WIKIBASE + "#rank", f"{WIKIBASE}#{rank}Rank", None, None
        for qualifier in TIMES if number == 0 else random.sample(TIMES, random.randint(0, 2)):
            if random.random() < 0.1:
                yield statement, qualifier, f"_:unknown{number}", None, None
            else:
                day = random.choice(["1960-05-05", "1970-01-01", "1975-08-09", "1990-02-01"])
                yield statement, qualifier, f"{day}T00:00:00Z", XSD + "dateTime", None


def _some(random, options):
    return random.sample(options, random.choice((0, 1, 1, 1, 2)))


class Trees:
    def __init__(self, graph, random):
        self.random = random
        self.steps = {id.removeprefix(BASE): Step(key, True) for id, key in graph.relation_keys.items()}
        self.things, self.classes = (sorted(graph.node_keys(each).values()) for each in (THINGS, CLASSES))

    def pick(self, *makers):
        return self.random.choice(makers)()

    def query(self):
        return self.pick(
            lambda: self.set(2),
            lambda: self.set(1),
            lambda: self.value(self.set(1), self.random.choice([*VALUES, "motto"])),
            lambda: self.aggregate(self.set(1)),
            lambda: self.condition(self.named(), 1),
            self.select,
            self.groups,
            self.values,
            self.of_rows,
        )

    def values(self):
        """Sets of values, and their totals."""
        random, name = self.random, self.random.choice([*VALUES, "motto"])
        one, other = (self.value(self.set(1), name) for _ in range(2))
        other = self.aggregate(self.set(0)) if random.random() < 0.15 else other
        return self.pick(
            lambda: t.Combine(random.choice(list(t.SetOperator)), one, other),
            lambda: t.Aggregate(random.choice(list(Function)), one),
            lambda: t.Aggregate(Function.SUM, self.set(0), self.value(self.walk(t.This()), "price")),
        )

    def of_rows(self):
        """A `Select` inside another expression."""
        count = t.Aggregate(Function.COUNT, t.This())
        sizes = t.Select(self.set(0), (count,), (self.walk(t.This()),))
        order = self.order(self.score)
        first = t.Select(self.set(0), (t.This(),), order=order, limit=self.limit(order))
        return self.pick(
            lambda: t.Aggregate(self.random.choice(list(Function)), sizes),
            lambda: self.walk(first),
            lambda: t.Where(self.set(0), t.Compare(Comparison.EQUAL, self.walk(t.This()), first)),
        )

    def statement(self, source):
        random, path = self.random, (self.steps[CLAIM], self.steps[STATED])
        path = random.choice((path, t.reverse(path)))
        during = t.During(t.Literal(random.choice(["1970", "1975-08", "1980", "2020"])))
        statements = t.Follow(source, path[:1], to_mediators=True)
        by_start = (t.Order(self.value(t.This(), TIMES[0])),)
        chosen = random.choice((statements, t.Where(statements, during), t.Top(statements, by_start)))
        return random.choice(
            (t.Follow(source, path, random.choice((None, during))), t.Follow(chosen, path[1:]))
        )

    def named(self):
        return t.Things(tuple(self.random.sample(self.things, self.random.choice((1, 1, 2, 5)))))

    def walk(self, source):
        random = self.random
        if CLAIM in self.steps and random.random() < 0.3:
            return self.statement(source)
        if random.random() < 0.25:
            path = random.choice([("acted", "film"), ("acted", "acted"), ("film", "film")])
            steps = self.steps[path[0]], self.steps[path[1]]
            steps = {"film": (steps[0].reversed(), steps[1]), "acted": steps}[path[0]]
            steps = (steps[0], steps[0].reversed()) if path == ("acted", "acted") else steps
            through = self.text_test(t.This(), "motto") if random.random() < 0.4 else None
            return t.Follow(source, random.choice((steps, t.reverse(steps))), through)
        step = Step(self.steps[random.choice(LINKS)].relation, random.random() < 0.6)
        return t.Follow(source, (step,), both_ways=random.random() < 0.1, repeats=random.random() < 0.1)

    def set(self, depth, start=None):
        if depth == 0:
            return start or self.pick(
                self.named,
                lambda: t.Instances((self.random.choice(self.classes),)),
                lambda: t.Owners(self.steps[self.random.choice([*LINKS, "size"])]),
            )
        source, random = self.set(depth - 1, start), self.random
        return self.pick(
            lambda: self.walk(source),
            lambda: t.Where(source, self.condition(t.This(), depth - 1)),
            lambda: t.Where(source, self.condition(t.This(), 1)),
            lambda: t.Top(source, self.order(self.score), random.randint(1, 3), random.choice((0, 0, 1))),
            lambda: t.Combine(random.choice(list(t.SetOperator)), source, self.set(1, start)),
        )

    def value(self, source, name):
        return t.Follow(source, (self.steps[name],))

    def score(self, item=None):
        item, random = item or t.This(), self.random
        return self.pick(
            lambda: self.value(item, random.choice(list(VALUES))),
            lambda: t.Text(self.value(item, random.choice(["motto", RDFS + "label"]))),
            lambda: self.aggregate(self.walk(item)),
            lambda: self.formula(item),
        )

    def formula(self, item):
        random, name = self.random, self.random.choice(AMOUNTS[1:])
        return self.pick(
            lambda: t.Arithmetic(
                random.choice(list(t.Operator)), self.value(item, name), self.value(self.named(), name)
            ),
            lambda: t.Arithmetic(t.Operator.TIMES, self.value(item, name), t.Literal("15%")),
            lambda: t.Arithmetic(t.Operator.MINUS, self.value(item, "seen"), self.value(item, "born")),
            lambda: t.DatePart(random.choice(list(t.Part)), self.value(item, random.choice(DATES))),
        )

    def order(self, score):
        return tuple(
            t.Order(score(), self.random.random() < 0.5) for _ in range(self.random.choice((1, 1, 2)))
        )

    def aggregate(self, source):
        function = self.random.choice(list(Function))
        if function is Function.COUNT:
            return t.Aggregate(function, self.random.choice((source, self.value(source, "size"))))
        names = AMOUNTS + [*DATES, "opens", "active"] * (function in (Function.LEAST, Function.GREATEST))
        return t.Aggregate(function, source, self.value(t.This(), self.random.choice(names)))

    def text_test(self, item, name):
        comparison = self.random.choice([*sorted(t.TEXT_TESTS), Comparison.EQUAL])
        return t.Compare(
            comparison, self.value(item, name), t.Literal(self.random.choice(["z", "ANN", '"', "zoo", "e"]))
        )

    def condition(self, item, depth):
        random, name = self.random, self.random.choice(list(VALUES))
        value, comparison = self.value(item, name), random.choice(ORDERS)
        mean = lambda source: t.Aggregate(Function.MEAN, source, self.value(t.This(), "price"))  # noqa: E731
        period = t.Period(random.choice(list(t.Calendar)), random.randint(-1, 0), 1, "2020-01-02")
        makers = [
            lambda: t.Compare(random.choice(ORDERS[:2]), self.walk(item), self.set(0)),
            lambda: t.Compare(Comparison.EQUAL, item, self.set(0)),
            lambda: t.Exists(self.walk(item)),
            lambda: t.Compare(Comparison.EQUAL, self.walk(self.walk(item)), self.named()),
            lambda: t.Compare(Comparison.EQUAL, value, self.value(self.set(0), name)),
            lambda: t.Compare(comparison, value, t.Literal(random.choice(BOUNDS[name]))),
            lambda: t.Compare(comparison, value, self.value(self.named(), name)),
            lambda: t.Compare(comparison, value, self.value(self.walk(item), name)),
            lambda: t.Compare(comparison, self.value(item, "seen"), period),
            lambda: t.Compare(comparison, self.value(item, "price"), mean(self.set(0))),
            lambda: t.Compare(comparison, self.value(item, "price"), mean(self.walk(self.walk(item)))),
            lambda: t.Compare(comparison, t.Aggregate(Function.COUNT, self.walk(item)), t.Literal("1")),
            lambda: self.text_test(item, random.choice(["motto", RDFS + "label"])),
        ]
        if depth:
            parts = lambda: (self.condition(item, 0), self.condition(item, depth - 1))  # noqa: E731
            makers += [
                lambda: t.Not(self.condition(item, depth)),
                lambda: t.And(parts()),
                lambda: t.Or(parts()),
            ] * 2
        return self.pick(*makers)

    def select(self):
        random = self.random
        columns = [t.This(), self.score(), self.set(1, t.This())][random.randint(0, 1) : random.randint(2, 3)]
        order = self.order(self.score) if random.random() < 0.6 else ()
        return t.Select(self.set(1), tuple(columns), order=order, limit=self.limit(order))

    def groups(self):
        random = self.random
        options = [self.walk(t.This()), self.value(t.This(), "size"), self.value(t.This(), RDFS + "label")]
        options.append(t.DatePart(t.Part.MONTH, self.value(t.This(), "seen")))
        keys = tuple(random.sample(options, random.choice((0, 1, 1, 1, 2))))
        last = self.pick(lambda: self.aggregate(t.This()), lambda: t.Top(t.This(), self.order(self.score)))
        count = t.Aggregate(Function.COUNT, t.This())
        having = t.Compare(Comparison.GREATER, count, t.Literal("1")) if random.random() < 0.3 else None
        order = self.order(lambda: self.aggregate(t.This())) if random.random() < 0.4 else ()
        columns = (*map(t.GroupKey, range(len(keys))), last)
        return t.Select(self.set(0), columns, keys, having, order, self.limit(order))

    def limit(self, order):
        return self.random.choice((None, 2)) if order else None
