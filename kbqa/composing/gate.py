"""Whether a question may go beyond one fact. Most do not, and are spared the decoder's time."""

from math import log, log1p

from kbqa.answering.ranking import Ranking
from kbqa.answering.readings import Search
from kbqa.composing.lexicon import Lexicon
from kbqa.linking import english
from kbqa.linking.links import Match

_JOINING = frozenset({"that", "which", "who", "whose", "where", "with"})
_TALLYING = frozenset({"many", "number", "count", "total", "average", "mean", "combined", "sum"})
_RELATING = frozenset({"same", "else", "other", "also", "both", "share", "shares", "shared"})


def gate_row(search: Search, ranking: Ranking, lexicon: Lexicon) -> list[float]:
    best, doubts, words = ranking.readings[0][1], ranking.doubts, search.question.words
    span, confidence = best.link.span, ranking.confidence
    # Part of a name may as well be plain words: "the most awards".
    rest = words if best.link.match >= Match.PART else words[: span.start] + words[span.stop :]
    stems = [english.stem(word) for word in rest if word not in english.EMPTY_WORDS]
    loose = [words[at] for at in doubts.unexplained]
    named = {other.span for other in search.others(span) if other.span.start in doubts.unexplained}
    links = rest.count("of") + rest.count("s")
    beyond = best.understanding.strongest.beyond
    return [
        max(min(beyond / 4, 2), -3),
        beyond > 0,
        confidence,
        max(log(confidence + 1e-9), -6) / 3,
        min(len(loose), 5) / 2,
        not loose,
        min(sum([english.stem(word) in lexicon.label_stems for word in loose]), 3),
        min(len(named), 3),
        max([-15, *map(search.log_chance, named)]) / 5,
        max(search.log_chance(span), -15) / 5,
        bool(doubts.ignored),
        doubts.unsupported,
        doubts.misfits,
        best.misses_type,
        best.link.match >= Match.PART,
        min(links, 4) / 2,
        links > 1,
        len(stems) > len(set(stems)),
        min(len(stems), 8) / 3,
        not _JOINING.isdisjoint(rest[1:]),
        not _TALLYING.isdisjoint(rest),
        not _RELATING.isdisjoint(rest),
        not english.NEGATIONS.isdisjoint(rest),
        any(map(english.compares, loose)),
        any(word[0].isdigit() for word in loose),
        "and" in rest or "or" in rest,
        words[0] in english.AUXILIARIES,
        min(log1p(best.facts), 4) / 2,
        best.profile.target_kind > 1,
        best.profile.known_index >= 0,
        bool(best.query.operations),
        not best.query.path,
    ]
