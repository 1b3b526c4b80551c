"""Walks the graph from a bag of nodes, along the stored facts and those that the ontology implies."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np

from kbqa.query.bags import Bag, Nodes, Texts, nodes_of, stack_nodes
from kbqa.query.closure import closure
from kbqa.query.deadline import check, checked, key_batches
from kbqa.query.index import GraphIndex
from kbqa.query.joins import ALL, NO_ROWS, Ints, Mask, Rows, factorize, join, repeated, rows_where
from kbqa.query.languages import are_foreign
from kbqa.query.ontology import Axioms, Branch
from kbqa.query.provenance import Facts, Why, both, constant, stored
from kbqa.query.ranking import first_in_order
from kbqa.query.trace import Trace
from kbqa.store.protocol import NodeKind, Snapshot, Step, Term

FEW_STARTS, _FEW_FACTS = 1000, 4000
"""Up to here the store looks facts up more quickly than a whole column is read and joined."""


class Traversal:
    def __init__(self, graph: Snapshot, index: GraphIndex) -> None:
        self.graph, self.index, self.ontology = graph, index, index.ontology
        self.trace = Trace()

    def follow(self, starts: Bag[Nodes], branches: Sequence[Branch]) -> Bag[Nodes]:
        """An end may come several times."""
        return stack_nodes([self._along(starts, branch) for branch in branches])

    def owners(self, branches: Sequence[Branch]) -> Bag[Nodes]:
        bags = [self._owners(*each) for branch in branches for each in branch.steps.items()]
        return self.unified(stack_nodes(bags or [nodes_of(NO_ROWS)]))

    def texts(self, starts: Bag[Nodes], relation: int, language: str | None) -> tuple[Bag[Texts], Mask]:
        """Along a relation that is no fact, and which of the texts are foreign."""
        starts, subjects, terms = self._with_aliases(starts), [NO_ROWS], list[Term]()
        for batch in key_batches(factorize(starts.items.keys)[0]):
            notes = self.graph.note_column(relation, batch, check)
            subjects.append(np.array([subject for subject, _ in notes], np.intp))
            terms += [term for _, term in notes]
        rows, found = join(starts.items.keys, np.concatenate(subjects))
        texts = Texts.of([term.text for term in terms])
        return Bag(rows, texts[found]).after(starts), are_foreign(terms, language)[found]

    def are_foreign(self, keys: Ints, language: str | None = None) -> Mask:
        distinct, places = factorize(keys)
        masks = [np.empty(0, bool)]
        for batch in key_batches(distinct):
            nodes = self.graph.nodes(batch)
            masks.append(are_foreign([nodes[key].term for key in batch], language))
        return np.concatenate(masks)[places]

    def are_mediators(self, keys: Ints) -> Mask:
        kinds: Mask = self.graph.records(keys, check)["kind"] == NodeKind.MEDIATOR.value
        return kinds

    def unified(self, bag: Bag[Nodes]) -> Bag[Nodes]:
        """Of nodes that are said to be the same, the most prominent stands for all."""
        if not self._may_have_aliases(bag):
            return bag
        own = Bag(ALL, bag.items)
        members = stack_nodes([own, closure(own, self._to_same)])
        if len(members) == len(bag):
            return bag
        keys, owners = members.items.keys, members.listed_owners
        prominences = self.graph.records(keys, check)["prominence"].astype(np.intp)
        chosen = members.take(first_in_order(owners, len(bag), -prominences, keys))
        shown = chosen.items.keys[owners]
        others = rows_where(keys != shown)
        self.trace.aliases_have_facts |= bool((prominences[others] > 1).any())
        self.trace.same.update(checked(zip(keys[others].tolist(), shown[others].tolist(), strict=True)))
        return Bag(ALL, chosen.items, chosen.why).after(bag)

    def facts(self, step: Step, starts: Ints | None) -> tuple[Ints, Nodes]:
        """The starts and ends of at least those facts that leave from `starts`, or else of all."""
        if starts is not None and len(starts) <= FEW_STARTS:
            keys: list[int] = starts.tolist()
            ends = self.index.hubs.get((step, keys[0])) if len(keys) == 1 else None
            if ends is None and len(pairs := self.graph.pairs(step, keys, _FEW_FACTS + 1)) <= _FEW_FACTS:
                return as_arrays(pairs)
            if len(keys) == 1:
                ends = self.index.read_hub(step, keys[0], self.graph) if ends is None else ends
                return repeated(keys[0], len(ends)), Nodes(ends)
        froms, ends = self.index.column(step, self.graph)
        return froms, Nodes(ends, ALL, step)

    def _along(self, starts: Bag[Nodes], branch: Branch) -> Bag[Nodes]:
        if branch.repeats is None:
            return self._move(branch.steps, starts)
        return closure(starts, partial(self._move, branch.steps), branch.repeats)

    def _move(self, steps: dict[Step, Axioms], starts: Bag[Nodes]) -> Bag[Nodes]:
        if not (steps and len(starts)):
            return nodes_of(NO_ROWS)
        if (same_as := self.ontology.same_as) is None:
            return stack_nodes([self._step(starts, *each) for each in steps.items()])
        if any(step.relation == same_as for step in steps):
            self.trace.aliases_have_facts = True
            return closure(starts, self._to_same)
        starts = self._with_aliases(starts)
        return self.unified(stack_nodes([self._step(starts, *each) for each in steps.items()]))

    def _step(self, starts: Bag[Nodes], step: Step, axioms: Axioms = ()) -> Bag[Nodes]:
        if step.relation not in self.ontology.lists.holders:
            return self._stored_step(starts, step, axioms)
        if step.forward:
            return self._unpacked(self._stored_step(starts, step, axioms))
        return self._stored_step(stack_nodes([starts, self._across_lists(starts, False)]), step, axioms)

    def _unpacked(self, ends: Bag[Nodes]) -> Bag[Nodes]:
        """With the members of each list or container in its place."""
        heads = self.ontology.lists.heads
        is_head = np.fromiter(map(heads.__contains__, checked(ends.items.keys.tolist())), bool, len(ends))
        lists = ends.take(rows_where(is_head))
        members = self._across_lists(Bag(ALL, lists.items), True)
        self.trace.has_repeated_member |= len(members.distinct()) < len(members)
        return stack_nodes([ends.take(rows_where(~is_head)), members.after(lists)])

    def _across_lists(self, starts: Bag[Nodes], forward: bool) -> Bag[Nodes]:
        """From lists and containers to their members, or back."""
        lists = self.ontology.lists

        def move(relations: list[int], bag: Bag[Nodes]) -> Bag[Nodes]:
            bags = [self._stored_step(bag, Step(key, forward)) for key in relations]
            return stack_nodes(bags or [nodes_of(NO_ROWS)])

        def along(cells: Bag[Nodes]) -> Bag[Nodes]:
            return stack_nodes([cells, closure(cells, partial(move, lists.rest))])

        listed = move(lists.first, along(starts)) if forward else along(move(lists.first, starts))
        return stack_nodes([listed, move(lists.places, starts)])

    def _stored_step(self, starts: Bag[Nodes], step: Step, axioms: Axioms = ()) -> Bag[Nodes]:
        check()
        nodes = starts.items
        are_rows = len(nodes) > FEW_STARTS and self.index.is_interned(nodes.base)
        froms, ends = self.facts(step, None if are_rows else nodes.keys)
        rows, places = (ALL, nodes.rows) if are_rows and froms is nodes.base else join(nodes.keys, froms)
        return Bag(rows, ends[places], self._why(step, froms, ends, places, axioms)).after(starts)

    def _owners(self, step: Step, axioms: Axioms) -> Bag[Nodes]:
        if step.relation in self.ontology.lists.holders:
            return self._list_owners(step, axioms)
        froms, ends = self.facts(step, None)
        owners = Nodes(froms, ALL, step.reversed() if ends.step else None)
        return Bag(repeated(0, len(froms)), owners, self._why(step, froms, ends, ALL, axioms))

    def _list_owners(self, step: Step, axioms: Axioms) -> Bag[Nodes]:
        """One whose list is empty has nothing."""
        forward = Step(step.relation, True)
        subjects = factorize(self.facts(forward, None)[0])[0]
        ends = self._step(Bag(ALL, Nodes(subjects)), forward, axioms)
        owners = Nodes(subjects[ends.listed_owners]) if step.forward else ends.items
        return Bag(repeated(0, len(ends)), owners, ends.why)

    def _why(self, step: Step, froms: Ints, ends: Nodes, places: Rows, axioms: Axioms) -> Why:
        subjects, objects = (froms, ends.base) if step.forward else (ends.base, froms)
        is_sorted = ends.step is not None or (len(froms) > _FEW_FACTS and self.index.is_interned(ends.base))
        why = stored(Facts(step.relation, subjects, objects, is_sorted), places)
        return both(why, constant(axioms)) if axioms else why

    def _to_same(self, starts: Bag[Nodes]) -> Bag[Nodes]:
        assert self.ontology.same_as is not None
        return stack_nodes([self._step(starts, Step(self.ontology.same_as, way)) for way in (True, False)])

    def _may_have_aliases(self, bag: Bag[Nodes]) -> bool:
        if (aliased := self.ontology.aliased) is None:
            return len(bag) > 0
        return bool(aliased) and not all(map(aliased.isdisjoint, key_batches(bag.items.keys)))

    def _with_aliases(self, bag: Bag[Nodes]) -> Bag[Nodes]:
        if not self._may_have_aliases(bag):
            return bag
        aliases = closure(Bag(ALL, bag.items), self._to_same)
        aliases = aliases.take((aliases.items.keys != bag.items.keys[aliases.owners]).nonzero()[0])
        return stack_nodes([bag, aliases.after(bag)])


def as_arrays(pairs: Sequence[tuple[int, int]]) -> tuple[Ints, Nodes]:
    flat = np.fromiter(chain.from_iterable(pairs), np.intp, 2 * len(pairs))
    return flat[::2], Nodes(flat[1::2])
