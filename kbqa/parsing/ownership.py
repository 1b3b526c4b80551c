"""In "X's father" and "is Y the father of X", the father is X's. A query may not turn this round."""

from collections.abc import Iterator

from kbqa import names
from kbqa.english import stem
from kbqa.parsing.parser import Parse
from kbqa.query import tree as t
from kbqa.store.protocol import Step


def turns_owner_round(query: t.Query, parse: Parse) -> bool:
    schema, words = parse.options.schema, [*map(stem, parse.question.words)]
    spans = {each.nodes: each.span for each in reversed(parse.options.items) if each.span and each.nodes}
    for things, step in _steps_from_names(query):
        if things.keys in spans and step.relation in schema.relations and not schema.is_mutual(step):
            label = names.words(schema.profiles.profiles[step.relation].wordings[0].removeprefix("has "))
            is_inverse, name = label[-1:] == ["of"], spans[things.keys]
            noun = [*map(stem, label[: len(label) - is_inverse])]
            first = name.start - len(noun) - 1
            # Elsewhere an "of" may only say what the name is, as in "the city of Paris".
            is_claimed = isinstance(query, t.Compare) and any(
                each.stop == first - 1 for each in spans.values()
            )
            after_of = (is_inverse or is_claimed) and words[max(first, 0) : name.start] == [*noun, "of"]
            is_owner = after_of or words[name.stop : name.stop + 1 + len(noun)] == ["s", *noun]
            if noun and is_owner and step.forward == is_inverse:
                return True
    return False


def _steps_from_names(query: t.Query) -> Iterator[tuple[t.Things, Step]]:
    for node in t.descendants(query):
        match node:
            case t.Follow(t.Things() as things, (step,)):
                yield things, step
            case t.Compare(t.Comparison.EQUAL, t.Follow(_, (step,)), t.Things() as things):
                yield things, step.reversed()
