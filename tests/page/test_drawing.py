import random

import pytest

from .steps import scrolls_sideways

# Reads the triples back from the drawing, and names the boxes, labels and lines that lie on one another.
DRAW = """async (facts) => {
    const { drawing } = await import("./page/drawing.js");
    const item = (label) => ({ id: label, label });
    const triples = facts.map(([s, r, o]) => ({ subject: item(s), relation: item(r), object: item(o) }));
    const figure = drawing([triples], { start: triples[0].subject });
    document.querySelector("main").replaceChildren(figure);
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    const drawn = [...figure.querySelectorAll(".link")].flatMap((link) => {
        const trees = [link.closest(".tree"), link.nextSibling];
        const [near, far] = trees.map((tree) => tree.firstChild.textContent);
        return link.firstChild.textContent.split(", ").flatMap((relation) => [
            ...(link.matches(".outward") ? [[near, relation, far]] : []),
            ...(link.matches(".inward") ? [[far, relation, near]] : []),
        ]);
    });
    const range = document.createRange();
    const textOf = (label) => (range.selectNodeContents(label), range);
    const boxes = [...figure.querySelectorAll(".node, .label, .line")].map((part) =>
        [part, (part.matches(".label") ? textOf(part) : part).getBoundingClientRect()]);
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const clashes = boxes.filter(([one, a]) => boxes.some(([other, b]) => one !== other && meet(a, b)));
    return [drawn, clashes.map(([part]) => part.outerHTML)];
}"""
RELATIONS = ("knows", "is a distant relation by marriage of")


def graphs():
    """A long chain, conditions on the same things, a self-loop, and random ones with cycles."""
    yield [(at, 0, at + 1) for at in range(12)]
    yield [(thing, relation, 10 + relation) for thing in range(6) for relation in (0, 1)]
    yield [(0, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0, 0), (1, 1, 1)]
    seeded = random.Random(0)
    for _ in range(12):
        yield {tuple(map(seeded.randrange, (7, 2, 7))) for _ in range(seeded.randint(1, 12))}


@pytest.mark.parametrize("width", [360, 1200])
def test_every_link_can_be_followed_and_nothing_overlaps(visit, films, width):
    page = visit(films, "/#explore", viewport={"width": width, "height": 800})
    for graph in graphs():
        facts = sorted(
            [f"Node {'number ' * (a % 3)}{a}", RELATIONS[r], f"Node {'number ' * (b % 3)}{b}"]
            for a, r, b in graph
        )
        drawn, clashes = page.evaluate(DRAW, facts)
        assert (sorted(drawn), clashes) == (facts, [])
        assert not scrolls_sideways(page), facts
