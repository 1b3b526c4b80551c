"""Everyday words for standard predicates whose ids spell none, as `foaf:mbox` does not spell "email"."""

from kbqa.ids import relation_words
from kbqa.store.protocol import Relation
from kbqa.vocabulary import FOAF

_EMAIL, _PHONE = ("email", "email address"), ("phone", "telephone number")
_SCHEMA = {
    "addressLocality": ("city", "town"),
    "addressRegion": ("region", "state", "province"),
    "addressCountry": ("country",),
}
_BY_NAMESPACE: dict[str, dict[str, tuple[str, ...]]] = {
    FOAF: {
        "mbox": _EMAIL,
        "based_near": ("location", "based in"),
        "img": ("image", "photo"),
        "weblog": ("blog",),
    },
    "http://www.w3.org/2006/vcard/ns#": {
        "hasEmail": _EMAIL,
        "hasTelephone": _PHONE,
        "tel": _PHONE,
        "fn": ("full name",),
        "bday": ("date of birth", "birthday"),
        "adr": ("address",),
        "locality": ("city", "town"),
    },
    "http://www.w3.org/2003/01/geo/wgs84_pos#": {
        "lat": ("latitude",),
        "long": ("longitude",),
        "alt": ("altitude", "elevation"),
    },
    "http://purl.org/dc/terms/": {
        "issued": ("publication date", "release date"),
        "spatial": ("area covered", "place"),
        "temporal": ("period covered", "time period"),
    },
    "http://schema.org/": _SCHEMA,
    "https://schema.org/": _SCHEMA,
}
_WORDINGS = {base + name: words for base, own in _BY_NAMESPACE.items() for name, words in own.items()}


def standard_wordings(relation: Relation) -> tuple[str, ...]:
    """The best first. A relation that the graph labels has none."""
    wordings = _WORDINGS.get(relation.id, ())
    return wordings if wordings and relation.label == relation_words(relation.id) else ()
