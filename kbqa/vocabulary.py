"""Which predicates give names, aliases, descriptions and types, and which are bookkeeping.

Stores index by these roles, so a change here changes the stored format.
"""

import re
from collections.abc import Collection
from enum import IntEnum

from kbqa.ids import FREEBASE, ROW_IDENTITY, ROW_PART

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SAME_AS = OWL + "sameAs"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
FOAF = "http://xmlns.com/foaf/0.1/"
WIKIDATA = "http://www.wikidata.org/"
WIKIBASE = "http://wikiba.se/ontology"
"""Its predicates and classes describe Wikidata's software, not the world."""
TABLES, DESCRIBES_TABLE = "urn:kbqa:tables", "urn:kbqa:describes"
"""The subject and the predicate of each loaded table's description."""
CAPTION = "urn:kbqa:caption"
"""Gives the text that shows a row without a name. It does not find the row."""
LABEL_LINKS = {SKOS_XL + name: SKOS + name for name in ("prefLabel", "altLabel", "hiddenLabel")}
"""Each leads to a node whose `LITERAL_FORM` names the subject, as the plain SKOS predicate would."""
LITERAL_FORM = SKOS_XL + "literalForm"
REDIRECT = "http://dbpedia.org/ontology/wikiPageRedirects"
NAME_LINKS = (*LABEL_LINKS, REDIRECT)
"""These are stored as facts are, so that either end finds the other. Questions do not follow them."""
FOREIGN = 3
"""The `language_rank` of any language but English."""
_SCHEMA = ("http://schema.org/", "https://schema.org/")
_DUBLIN_CORE = ("http://purl.org/dc/terms/", "http://purl.org/dc/elements/1.1/")


class Role(IntEnum):
    FACT = 0
    TYPE = 1
    NAME = 2
    ALIAS = 3
    DESCRIPTION = 4
    CAPTION = 5
    BOOKKEEPING = 6

    @property
    def is_fact(self) -> bool:
        return self <= Role.TYPE


# Where a node has several names or descriptions, the earlier predicate wins.
_PREDICATES = {
    Role.NAME: (
        SKOS + "prefLabel",
        RDFS + "label",
        FREEBASE + "type.object.name",
        *(base + "name" for base in _SCHEMA),
        FOAF + "name",
        *(base + "title" for base in _DUBLIN_CORE),
        "name",
        "label",
        LITERAL_FORM,
    ),
    Role.ALIAS: (
        SKOS + "altLabel",
        FREEBASE + "common.topic.alias",
        *(base + "alternateName" for base in _SCHEMA),
        FOAF + "nick",
        "http://purl.org/dc/terms/alternative",
        "alias",
        SKOS + "hiddenLabel",
    ),
    Role.DESCRIPTION: (
        *(base + "description" for base in _SCHEMA + _DUBLIN_CORE),
        FREEBASE + "common.topic.description",
        SKOS + "definition",
        RDFS + "comment",
        "description",
    ),
    Role.CAPTION: (CAPTION,),
    Role.TYPE: (RDF + "type", FREEBASE + "type.object.type", WIKIDATA + "prop/direct/P31", "type"),
    Role.BOOKKEEPING: (
        FREEBASE + "type.object.key",
        FREEBASE + "type.object.id",
        FREEBASE + "type.object.guid",
        FREEBASE + "type.object.permission",
        FREEBASE + "type.type.instance",
        "http://www.w3.org/ns/prov#wasDerivedFrom",
        DESCRIBES_TABLE,
        ROW_PART,
        ROW_IDENTITY,
    ),
}
_ROLES = {predicate: role for role, predicates in _PREDICATES.items() for predicate in predicates}
_PRECEDENCE = {predicate: place for place, predicate in enumerate(_ROLES, start=1)}
_BOOKKEEPING_PREFIXES = (
    WIKIBASE,
    "http://rdf.freebase.com/key/",
    WIKIDATA + "prop/reference/",
    # These repeat a plain claim in another form.
    WIKIDATA + "prop/direct-normalized/",
    WIKIDATA + "prop/statement/value",
    WIKIDATA + "prop/qualifier/value",
)
_WIKIBASE_PREDICATE = re.compile(r"(.+/)prop/(?:direct/|statement/|qualifier/)?(P\d+)")
_WIKIDATA_PROPERTY_PREFIX = WIKIDATA + "entity/P"


def role_of(predicate: str, name_predicates: Collection[str] = ()) -> Role:
    if predicate in name_predicates:
        return Role.NAME
    if predicate.startswith(_BOOKKEEPING_PREFIXES):
        return Role.BOOKKEEPING
    return _ROLES.get(predicate, Role.FACT)


def precedence(predicate: str, name_predicates: Collection[str] = ()) -> int:
    """Lower wins among predicates of one role. The user's own come first."""
    return 0 if predicate in name_predicates else _PRECEDENCE.get(predicate, 0)


def language_rank(language: str | None) -> int:
    """Lower wins. Ranks below FOREIGN are English, meant for all languages, or untagged."""
    tag = (language or "").lower()
    if tag in ("en", ""):
        return 0
    return 1 if tag == "mul" else 2 if tag.startswith("en-") else FOREIGN


def property_of(predicate: str) -> str | None:
    """The Wikibase property whose label a direct, statement or qualifier predicate takes."""
    match = _WIKIBASE_PREDICATE.fullmatch(predicate)
    return f"{match[1]}entity/{match[2]}" if match else None


def is_statement_predicate(predicate: str) -> bool:
    """Whether it leads from a Wikibase statement to its value."""
    return "/prop/statement/P" in predicate and property_of(predicate) is not None


def is_wikidata_property(id: str) -> bool:
    return id.startswith(_WIKIDATA_PROPERTY_PREFIX)
