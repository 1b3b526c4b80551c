"""The little English that linking and ranking know outright."""

import re
from functools import lru_cache

from Stemmer import Stemmer

from kbqa import names
from kbqa.names import FUNCTION_WORDS

_EMPTY = """is are was were be been being am do does did has have had can could would will should may might
    s d ll re ve m t what whats which who whos whom whose where wheres when why how i me my we us our you
    your he him his she her it its they them their this that these those there here by with from as into
    about or if so please tell show give list name find get know want like let any some all one kind kinds
    type types sort example called named exactly many much"""
EMPTY_WORDS = FUNCTION_WORDS | frozenset(_EMPTY.split())
"""Words that say nothing of which entity or relation is meant."""

NEGATIONS = frozenset(
    {"not", "no", "never", "without", "except", "excluding", "t", "nor", "neither", "outside", "cannot"}
    | {f"{verb}nt" for verb in ("is", "are", "was", "were", "do", "does", "did", "has", "have")}
)
_COMPARISONS = frozenset(
    {
        "most",
        "least",
        "fewest",
        "more",
        "less",
        "fewer",
        "than",
        "before",
        "after",
        "between",
        "since",
        "until",
    }
    | {"first", "last", "second", "third", "best", "worst", "average", "total", "both", "count", "sum"}
)
NUMBER_MARKS = frozenset({"no", "nr", "num", "number", "id"})
"""They may stand between a noun and a key: "ticket no. 15"."""
AUXILIARIES = frozenset({"is", "are", "was", "were", "do", "does", "did", "has", "have"})

_NO_SUPERLATIVES = frozenset(
    {
        "interest",
        "forest",
        "contest",
        "request",
        "suggest",
        "protest",
        "harvest",
        "invest",
        "arrest",
        "digest",
    }
    | {"manifest", "priest", "conquest", "northwest", "southwest", "midwest"}
)

_NAMING = ("name", "called", "surname", "firstname", "lastname", "forename")
_MUTUAL = re.compile(
    r"(is |has )?(spouse|sibling|cousin|colleague|friend|neighbou?r|border|adjoin|rival|twin"
    r"|sister city|co ?author|married to|adjacent to|related to|similar to|next to|twinned .*"
    r"|(interacts?|shares? .*|collaborat\w+|works|compatible|allied|conflicts?) with)s?( of)?"
)
_ROMAN = re.compile(r"x{0,3}(ix|iv|v?i{0,3})")

_IRREGULAR = {
    form: base
    for base, forms in {
        "birth": "born",
        "death": "die died dies dead",
        "write": "wrote written",
        "win": "won winner winners",
        "speak": "spoke spoken",
        "build": "built",
        "lead": "led",
        "sell": "sold",
        "hold": "held",
        "teach": "taught",
        "make": "made",
        "sing": "sang sung",
        "child": "children",
        "person": "people",
        "marry": "marriage",
    }.items()
    for form in forms.split()
}

_PLURAL_ENDINGS = (
    ("", "s"),
    *((ending, ending + "es") for ending in ("s", "x", "z", "ch", "sh", "o")),
    *(("y", "ies"), ("f", "ves"), ("fe", "ves"), ("sis", "ses"), ("man", "men")),
    *(("child", "children"), ("person", "people"), ("mouse", "mice"), ("us", "i"), ("um", "a")),
)

_DEMONYM_ENDINGS = {
    "ian": ("", "y", "a", "ia", "ium", "e"),
    "ean": ("", "e", "ea"),
    "an": ("", "a", "o", "y", "as", "e"),
    "ese": ("", "a", "e"),
    "ish": ("and", "en", "ey"),
    "i": ("",),
}
_DEMONYM_SUFFIXES = tuple(_DEMONYM_ENDINGS)
_SAME_THINGS = (
    "united states|united states of america|usa|us|america|american",
    "united kingdom|uk|britain|great britain|british",
    "netherlands|holland|dutch",
    "france|french",
    "spain|spanish",
    "switzerland|swiss",
    "denmark|danish",
    "finland|finnish",
    "norway|norwegian",
    "ireland|irish",
    "iceland|icelandic",
    "scotland|scottish",
    "wales|welsh",
    "greece|greek",
    "portugal|portuguese",
    "czech republic|czechia|czech",
    "slovakia|slovak",
    "thailand|thai",
    "philippines|filipino",
    "peru|peruvian",
    "argentina|argentine",
    "lebanon|lebanese",
    "afghanistan|afghan",
    "soviet union|ussr|soviet",
    "united arab emirates|uae|emirati",
    "new zealand|nz",
    "female|woman|women",
    "male|man|men",
)
_OTHER_NAMES = {
    name: [other.split() for other in group.split("|") if other != name]
    for group in _SAME_THINGS
    for name in group.split("|")
}
_ENDS_OF_NAMES = frozenset(name.split()[-1] for name in _OTHER_NAMES)


def singulars(word: str) -> list[str]:
    """What a plural, or a possessive without its apostrophe, may stand for."""
    if len(word) < 4 or not word.endswith("s"):
        return [word[:-2] + "an"] if word.endswith("men") else []
    if word.endswith("ies"):
        return [word[:-3] + "y", word[:-1]]
    return [word[:-1], word[:-2]] if word.endswith("es") else [word[:-1]]


def plurals(words: list[str]) -> list[list[str]]:
    """How a noun phrase may be spelled in the plural. Spellings that do not exist name nothing."""
    at = words.index("of", 1) - 1 if "of" in words[1:] else len(words) - 1
    noun = words[at]
    if len(noun) < 3 or not noun.isalpha():
        return []
    forms = [
        noun.removesuffix(ending) + plural for ending, plural in _PLURAL_ENDINGS if noun.endswith(ending)
    ]
    return [[*words[:at], form, *words[at + 1 :]] for form in forms]


@lru_cache(maxsize=20_000)
def may_vary(last: str) -> bool:
    """Whether a phrase that ends in this word may have singulars, other names or a stored spelling."""
    return not last.isalpha() or last.endswith(("s", "men", *_DEMONYM_SUFFIXES)) or last in _ENDS_OF_NAMES


def other_names(words: list[str]) -> list[list[str]]:
    """What a demonym, or another word for a country or a sex, may stand for."""
    if others := _OTHER_NAMES.get(" ".join(words)):
        return others
    last = words[-1].removesuffix("s") if words[-1].endswith("ans") else words[-1]
    if not last.endswith(_DEMONYM_SUFFIXES):
        return []
    for ending, replacements in _DEMONYM_ENDINGS.items():
        if last.endswith(ending) and len(last) >= len(ending) + 3:
            return [[*words[:-1], last.removesuffix(ending) + replacement] for replacement in replacements]
    return []


def is_mutual(label: str) -> bool:
    """Whether a relation of this name holds both ways."""
    return _MUTUAL.fullmatch(label) is not None


def compares(word: str) -> bool:
    """Whether the word ranks, compares or sums up."""
    return word in _COMPARISONS or (len(word) > 5 and word.endswith("est") and word not in _NO_SUPERLATIVES)


def is_number(word: str) -> bool:
    """Whether one wrong letter would make it another thing's name: a number, a code or a Roman numeral."""
    return not word.isalpha() or _ROMAN.fullmatch(word) is not None


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Snowball's, but a doer goes with the deed: "director" with "directed"."""
    snowball = Stemmer("english", 0).stemWord  # threads may not share one
    own: str = snowball(_IRREGULAR.get(word, word))
    return snowball(f"{own[:-2]}ing") if len(own) > 4 and own.endswith(("er", "or")) else own


def speaks_of_names(label: frozenset[str], words: list[str]) -> bool:
    """Whether some word is a stem of this label of a name column, or is about names."""
    stems = set(map(stem, words))
    return not (stems.isdisjoint(map(stem, _NAMING)) and stems.isdisjoint(label))


def content_words(text: str) -> list[str]:
    return [word for word in names.words(text) if word not in EMPTY_WORDS]


def content_stems(words: list[str]) -> frozenset[str]:
    return frozenset([stem(word) for word in words if word not in EMPTY_WORDS])
