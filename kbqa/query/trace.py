"""What evaluating a tree found out that its SPARQL and its sentence need. Nodes go by their identity."""

from dataclasses import dataclass, field
from fractions import Fraction

from kbqa.query.bags import Bag, Nodes, Texts
from kbqa.query.joins import Ints
from kbqa.query.measures import Measures
from kbqa.query.provenance import Why, nothing
from kbqa.query.tree import Arithmetic


@dataclass(frozen=True, slots=True)
class Reading:
    """How an expression's values were read as measures."""

    measures: Measures
    odd: Nodes | Texts
    """Those that SPARQL cannot read from their spelling."""
    odd_measures: Measures
    has_gaps: bool
    """Whether some said that they are not known."""
    has_homonyms: bool = False
    """Whether one spelling stands for two amounts, as 2 does for 2 kg and 2 t. No list tells them apart."""


@dataclass(slots=True)
class Trace:
    readings: dict[int, Reading] = field(default_factory=dict)
    shapes: dict[int, Measures | None] = field(default_factory=dict)
    """Each expression's result where it was computed, for its type and unit. None where it gave texts."""
    bounds: dict[int, tuple[Fraction, Fraction]] = field(default_factory=dict)
    """Of each literal and period, in the unit of what it was compared with. Equal for a point."""
    left_out: dict[int, Ints] = field(default_factory=dict)
    """The ends that a path did not keep."""
    not_crossed: dict[int, Ints] = field(default_factory=dict)
    """The nodes in the middle of a path that are no mediators."""
    in_english: set[int] = field(default_factory=set)
    """The paths that left out a text because it is there in English too."""
    has_left_out_foreign: bool = False
    """Whether one of them did. Nothing tells a translation from another text, so a sentence says so."""
    groups: dict[int, int] = field(default_factory=dict)
    """How many each `Select` made."""
    lacking: set[int] = field(default_factory=set)
    """The keys of groups that some item lacks."""
    by_day: set[int] = field(default_factory=set)
    """The comparisons of moments with days."""
    shown: set[int] = field(default_factory=set)
    """The expressions whose values are the result's cells."""
    shows_utc: bool = False
    """Whether an earliest or latest moment is given in UTC, and not as it is written."""
    textual: set[int] = field(default_factory=set)
    """The comparisons of texts."""
    instead: Why = nothing
    """What the graph holds in the place of what a "no" denies."""
    same: dict[int, int] = field(default_factory=dict)
    """For each node that `owl:sameAs` makes one with others, the one that stands for them all."""
    aliases_have_facts: bool = False
    """Wikidata's redirects, for one, have none but the `owl:sameAs`."""
    winners: Bag[Texts] | Bag[Measures] | None = None
    """The values by which the last ranking of a whole set kept its items."""
    has_ties: bool = False
    has_repeated_member: bool = False
    """Whether a list gave one member twice, which a set holds once."""
    has_compared_unknown: bool = False
    """Whether a comparison failed for a value that is not known, and so might hold."""
    unknown: dict[object, int] = field(default_factory=dict)
    """For each expression, how many of its values say that they are not known. Equal ones count once."""
    incomplete: dict[object, int] = field(default_factory=dict)
    """For each formula, for how many items it has no value."""
    assumed_units: dict[str, str] = field(default_factory=dict)
    """By its label, the unit that a column which states none was taken to be in."""

    @property
    def unknown_values(self) -> int:
        return sum(self.unknown.values())

    def note_incomplete(self, formula: Arithmetic, count: int) -> None:
        """The count takes in the items whose operands say that they are not known."""
        self.incomplete[formula] = max(count, self.incomplete.get(formula, 0))
        for operand in (formula.left, formula.right):
            self.unknown.pop(operand, None)

    def shape(self, expression: object) -> Measures | None:
        """The measures that it gave, or that its values were read as."""
        reading = self.readings.get(id(expression))
        return reading.measures if reading else self.shapes.get(id(expression))
