"""The graph's own nodes, relations and values in SPARQL."""

from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from itertools import count

import numpy as np

from kbqa.ids import is_blank
from kbqa.limits import MAX_LISTED_IN_SPARQL
from kbqa.ntriples import iri_text, term_text
from kbqa.query.bags import Nodes, codes_of
from kbqa.query.execution import Executor
from kbqa.query.ontology import SUBCLASS_OF, Branch
from kbqa.query.sparql import values
from kbqa.query.sparql.patterns import Clauses, Kind, Pattern, TooLong, block
from kbqa.query.trace import Reading, Trace
from kbqa.query.tree import Expression
from kbqa.store.protocol import Step
from kbqa.vocabulary import RDF, RDFS

_relation_text = lru_cache(maxsize=4096)(iri_text)
_NO_RELATION = "<urn:kbqa:none>"


class Terms:
    def __init__(self, trace: Trace, executor: Executor) -> None:
        self._trace, self._executor, self._ontology = trace, executor, executor.index.ontology
        self._numbers = count(1)
        self.meets_aliases = trace.aliases_have_facts and bool(trace.same)
        """Whether `owl:sameAs` makes any difference to the facts that this query reads."""

    def fresh(self, name: str) -> str:
        return f"?{name}{next(self._numbers)}"

    def things(self, keys: Collection[int], variable: str | None = None) -> Pattern:
        """Without a variable, one thing stands for itself."""
        keys = {self._trace.same.get(key, key) for key in keys}
        terms = sorted(self._texts(keys).values())
        if len(terms) == 1 and not variable and not is_blank(terms[0]):
            return Pattern([], terms[0])
        variable = variable or self.fresh("thing")
        named, blank = ([term for term in terms if is_blank(term) == way] for way in (False, True))
        options = [[f"VALUES {variable} {block(named)}"]] if named else []
        if blank:  # a query cannot name a blank node, so it is found by its label
            labels = (node.label for node in self._executor.nodes(keys).values() if is_blank(node.term.text))
            test = f"STR({variable}Name) IN ({', '.join(sorted(map(values.string, labels)))})"
            options.append(
                [f"{variable} {variable}Is {variable}Name .", f"FILTER(isBlank({variable}) && {test})"]
            )
        if len(options) > 1:
            return Pattern([" UNION ".join(map(block, options))], variable)
        return Pattern(options[0] if options else [f"{variable} {_NO_RELATION} [] ."], variable)

    def step(
        self, start: str, step: Step, end: str, both_ways: bool = False, repeats: bool = False
    ) -> Clauses:
        """With all that the ontology implies, as a property path."""
        branches = self._ontology.branches(step, both_ways, repeats)
        (steps, repeated), *others = branches
        if step.relation == self._ontology.same_as:
            return [f"{start} ({self._same()})+ {end} ."]
        if len(steps) == 1 and repeated is None and not (others or self.meets_aliases):
            ((relation, forward),) = steps
            subject, object = (start, end) if forward else (end, start)
            return [f"{subject} {self._path(relation)} {object} .", *self._no_list(end, steps)]
        path = "|".join(map(self._branch, branches))
        every = [each for branch in branches for each in branch.steps]
        return [*self.unified(lambda reached: f"{start} {path} {reached} .", end), *self._no_list(end, every)]

    def subclasses(self, narrower: str, wider: str) -> str:
        """The class itself is among them."""
        (branch,) = self._ontology.branches(Step(SUBCLASS_OF, True))
        return f"{narrower} ({self._any_of(branch.steps)})* {wider} ."

    def owners(self, owner: str, step: Step, end: str, both_ways: bool) -> Clauses:
        steps = {each: () for branch in self._ontology.branches(step, both_ways) for each in branch.steps}
        clauses = self.unified(lambda start: f"{start} {self._any_of(steps)} {end} .", owner)
        return [*clauses, *self._no_list(end, steps), *self._no_list(owner, map(Step.reversed, steps))]

    def unified(self, clause: Callable[[str], str], end: str) -> Clauses:
        """Of things that are said to be the same, the one that kbqa shows."""
        if not self.meets_aliases:
            return [clause(end)]
        reached, same = self.fresh("alias"), self.fresh("same")
        texts = self._texts({*self._trace.same, *self._trace.same.values()})
        pairs = ((texts[one], texts[other]) for one, other in sorted(self._trace.same.items()))
        listing = _table([reached, same], (pair for pair in pairs if not any(map(is_blank, pair))))
        return [
            clause(reached),
            f"OPTIONAL {block([listing])}",
            f"BIND(COALESCE({same}, {reached}) AS {end})",
        ]

    def note(self, start: str, relation: int, end: str) -> str:
        before = f"({self._same()})*/" if self._trace.same else ""
        return f"{start} {before}{self.relation(relation)} {end} ."

    def relation(self, key: int) -> str:
        return _relation_text(self._ontology.ids[key])

    def other_than(self, variable: str, keys: Collection[int], are_named: bool = False) -> Clauses:
        """Blank nodes among them are told from the other blank nodes by having a label, or none."""
        terms = sorted(self._texts(keys).values())
        listed = [term for term in terms if not is_blank(term)]
        clauses = [f"FILTER({variable} NOT IN ({', '.join(listed)}))"] if listed else []
        return clauses + self.unless_blank(variable, are_named) * (len(listed) < len(terms))

    def unless_blank(self, variable: str, is_named: bool = False) -> Clauses:
        label = f"EXISTS {block([f'{variable} <{RDFS}label> []'])}"
        if is_named:
            return [f"FILTER(!isBlank({variable}) || NOT {label})"]
        return [
            f"FILTER(!isBlank({variable}) || {label} || NOT EXISTS {block([f'{variable} {variable}Has []'])})"
        ]

    def measured(self, pattern: Pattern, expression: Expression) -> Pattern:
        """Unchanged unless the evaluator read the expression's values."""
        reading = self._trace.readings.get(id(expression))
        if reading is None or pattern.kind is Kind.MEASURE:
            return pattern
        term, size = pattern.variable, self.fresh("value")
        clauses, value = list(pattern.clauses), values.reading(term, reading.measures.type, reading.has_gaps)
        if len(reading.odd):
            listed = self.fresh("listed")
            clauses.append(f"OPTIONAL {block([_table([term, listed], self._odd_values(reading))])}")
            value = f"COALESCE({listed}, {value})"
        is_known = [f"FILTER(BOUND({size}))"] * reading.has_gaps
        return Pattern([*clauses, f"BIND({value} AS {size})", *is_known], size, Kind.MEASURE)

    def _odd_values(self, reading: Reading) -> list[tuple[str, str]]:
        odd = reading.odd
        codes, firsts = np.unique(codes_of(odd), return_index=True)
        if len(codes) > MAX_LISTED_IN_SPARQL or reading.has_homonyms:
            raise TooLong
        if isinstance(odd, Nodes):
            texts = self._texts(codes.tolist())
        else:
            texts = {code: values.string(odd.texts[code]) for code in codes.tolist()}
        sizes = (values.number(reading.odd_measures.value(row).magnitude) for row in firsts.tolist())
        pairs = (
            (texts[code], size if "." in size else size + ".0")
            for code, size in zip(codes.tolist(), sizes, strict=True)
        )
        return [pair for pair in pairs if not is_blank(pair[0])]

    def _texts(self, keys: Collection[int]) -> dict[int, str]:
        if len(keys) > MAX_LISTED_IN_SPARQL:
            raise TooLong
        return {key: term_text(node.term) for key, node in self._executor.nodes(keys).items()}

    def _branch(self, branch: Branch) -> str:
        path = self._any_of(branch.steps)
        if self.meets_aliases:
            path = f"(({self._same()})*/{path})"
        return path if branch.repeats is None else f"({path})+"

    def _any_of(self, steps: Iterable[Step]) -> str:
        texts = [("" if forward else "^") + self._path(key) for key, forward in steps] or [_NO_RELATION]
        return f"({'|'.join(texts)})" if texts[1:] else texts[0]

    def _path(self, key: int) -> str:
        """A relation, and the way on to the members of its lists."""
        lists = self._ontology.lists
        if key not in lists.holders:
            return self.relation(key)
        along = "".join(f"{self.relation(rest)}*/" for rest in lists.rest)
        ways = [*(along + self.relation(first) for first in lists.first), *map(self.relation, lists.places)]
        return f"({self.relation(key)}/({'|'.join(ways) or _NO_RELATION}){'?' * (key in lists.mixed)})"

    def _no_list(self, end: str, steps: Iterable[Step]) -> Clauses:
        """Where the way to the members is optional, a path also ends at the list itself."""
        lists = self._ontology.lists
        if not any(forward and key in lists.mixed for key, forward in steps):
            return []
        links = "|".join(map(self.relation, sorted(lists.links)))
        return [f"FILTER(!sameTerm({end}, <{RDF}nil>) && NOT EXISTS {block([f'{end} {links} []'])})"]

    def _same(self) -> str:
        assert self._ontology.same_as is not None
        relation = self.relation(self._ontology.same_as)
        return f"{relation}|^{relation}"


def _table(variables: list[str], rows: Iterable[tuple[str, str]]) -> str:
    return f"VALUES ({' '.join(variables)}) {block(f'({one} {other})' for one, other in rows)}"
