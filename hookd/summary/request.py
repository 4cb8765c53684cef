"""Finds the clause of an English prompt that says what is wanted."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from hookd.summary import english
from hookd.summary.english import vocabulary
from hookd.summary.words import Clause, Word

_JOINERS = vocabulary("and then so")
_MODALS = vocabulary("can could would will")
_ASKING = vocabulary("please pls plz kindly lets need want you u help")
_BEFORE_ANY_VERB = vocabulary("please pls to lets")
_PROHIBITIONS = vocabulary("dont not never shouldnt")
_YES_NO_OPENERS = vocabulary("is are does do did has have can will should")
_CONDITIONS = vocabulary("when if once before after while since as in on for given")
_FINITE = english.AUXILIARIES | english.NEGATIONS | english.LINKING_VERBS | set(english.FAULT_NOUNS)
_OBJECT_STARTS = english.DETERMINERS | {"it", "them", "me", "that"}
_CLAUSE_STARTS = english.DETERMINERS | english.SUBORDINATORS | english.PRONOUNS | {"to"}
_TROUBLE = english.FAULTS | english.NEGATIONS
_NO_TOPIC = english.GRAMMAR | english.FILLERS | english.VAGUE | english.LINKING_VERBS


class Rank(IntEnum):
    """How likely a clause is to be the point of its prompt."""

    ASIDE = 0
    STATEMENT = 1
    PREPARATION = 2
    PROBLEM = 3
    QUESTION = 4
    ORDER = 5
    EXPLICIT = 6


class Request(NamedTuple):
    rank: Rank
    verb: str
    """As the title shows it, or empty."""
    words: Clause

    @property
    def topic(self) -> Clause:
        return [word for word in self.words if word.key not in _NO_TOPIC]


def read(clauses: list[Clause]) -> list[Request]:
    return [_classify(part) for clause in clauses for part in _split(clause)]


def _split(clause: Clause) -> Iterator[Clause]:
    """People leave out the punctuation: "the build is red can you look"."""
    keys = [word.key for word in clause] + ["", ""]
    start = 0
    for at in range(1, len(clause)):
        key, following = keys[at], keys[at + 1]
        if key in _JOINERS:
            splits = following in ("then", "i", "it", "why", "also", "just") or (
                following in english.VERBS
                and (following not in english.NOUN_VERBS or keys[at + 2] in _OBJECT_STARTS)
            )
        elif key in ("please", "pls", "plz", "lets", "just"):
            splits = following in english.VERBS and keys[at - 1] not in english.LEAD_INS
        else:
            splits = key in ("but", "because") or (key in _MODALS and following in ("you", "u"))
        if splits and keys[at - 1] not in english.QUESTION_VERBS:
            yield clause[start:at]
            start = at
    yield clause[start:]


def _classify(clause: Clause) -> Request:
    start = _lead_in_length(clause)
    lead, rest = [word.key for word in clause[:start]], clause[start:]
    if not rest:
        return Request(Rank.ASIDE, "", [])
    if rest[0].key in english.QUESTION_VERBS and (rest[0].key != "when" or _opens_finite(rest[1:])):
        return _question(rest)
    if order := _order(lead, rest):
        if "forget" in lead or english.NEGATIONS.isdisjoint(lead):
            return order
        if _PROHIBITIONS.isdisjoint(lead) or "able" in lead or rest[0].key == "understand":
            return Request(Rank.PROBLEM, "Debugging", order.words if _asks_why(rest) else rest)
        return Request(Rank.ASIDE, "", order.words)
    if not _TROUBLE.isdisjoint(word.key for word in rest) or "cant" in lead:
        return Request(Rank.PROBLEM, "Debugging", rest)
    if "need" in lead or "want" in lead or "like" in lead or "help" in lead:
        is_new = rest[0].key in ("a", "an")
        return Request(Rank.QUESTION, "Creating" if is_new else "", rest)
    if lead and lead[0] in _YES_NO_OPENERS:
        return Request(Rank.QUESTION, "Checking", rest)
    return Request(Rank.ASIDE if rest[0].key in _CONDITIONS else Rank.STATEMENT, "", rest)


def _lead_in_length(clause: Clause) -> int:
    for at, word in enumerate(clause):
        if word.key not in english.LEAD_INS or (word.key in ("go", "have") and _idiom(clause[at:])):
            return at
    return len(clause)


def _asks_why(words: Clause) -> bool:
    return any(word.key in english.QUESTION_VERBS for word in words)


def _opens_finite(words: Clause) -> bool:
    return bool(words) and words[0].key in english.AUXILIARIES


def _order(lead: list[str], words: Clause) -> Request | None:
    """Reads words as a verb and its object, if they are."""
    if idiom := _idiom(words):
        return Request(Rank.QUESTION, *idiom)
    verb, rest = _base_form(words[0].key), words[1:]
    if not _is_used_as_verb(verb, lead, rest):
        return None
    shown = english.gerund(verb)
    if rest and rest[0].key in english.PARTICLES:
        shown, rest = f"{shown} {rest[0].key}", rest[1:]
    elif len(rest) > 1 and rest[-1].key in ("up", "out", "off") and rest[-2].key != "times":
        shown, rest = f"{shown} {rest[-1].key}", rest[:-1]
    if verb == "make" and rest and rest[0].key in ("a", "an"):
        shown = "Creating"
    if verb in english.PREPARING_VERBS:
        return Request(Rank.PREPARATION, shown, rest)
    return Request(Rank.ORDER if _ASKING.isdisjoint(lead) else Rank.EXPLICIT, shown, rest)


def _base_form(key: str) -> str:
    """For "would you mind fixing"."""
    if key.endswith("ing") and key not in english.FAULTS:
        for stem in (key[:-3], key[:-3] + "e", key[:-4]):
            if stem in english.VERBS and stem not in english.NOUN_VERBS:
                return stem
    return key


def _idiom(words: Clause) -> tuple[str, Clause] | None:
    for at, word in enumerate(words[1:4], 2):
        if verb := english.IDIOMS.get((words[0].key, word.key)):
            return verb, words[at:]
        if word.key not in ("a", "me", "us", "quick"):
            break
    return None


def _is_used_as_verb(verb: str, lead: list[str], rest: Clause) -> bool:
    if verb in ("understand", "know", "see"):
        return _asks_why(rest) or not _ASKING.isdisjoint(lead)
    if english.is_verb(verb):
        if lead and lead[-1] in ("is", "are", "does", "its"):
            return False
        return verb not in english.NOUN_VERBS or not _has_own_verb(rest)
    if not (rest and verb.isascii() and verb.isalpha()) or verb in _NO_TOPIC:
        return False
    if verb.endswith(("s", "ed", "ing", "ly")) or verb in english.FAULTS:
        return False
    return rest[0].key in ("the", "our", "my", "this", "these") or (
        bool(lead) and lead[-1] in _BEFORE_ANY_VERB and "help" not in lead[-1:]
    )


def _has_own_verb(words: Clause) -> bool:
    for word in words[:4]:
        if word.key in _CLAUSE_STARTS or word.key in english.PREPOSITIONS:
            return False
        if word.key in _FINITE or (word.key in english.FAULT_ADJECTIVES and word is words[-1]):
            return True
    return False


def _question(words: Clause) -> Request:
    opener, rest = words[0].key, words[1:]
    keys = [word.key for word in rest]
    start = _lead_in_length(rest)
    about_doing = not {"i", "we", "you", "to"}.isdisjoint(keys[:start])
    if "difference" in keys[:3]:
        return Request(Rank.QUESTION, "Comparing", rest[keys.index("difference") + 1 :])
    if "way" in keys[:3] and "to" in keys[:4]:
        start, about_doing, opener = keys.index("to") + 1, True, "how"
    suggests = opener == "how" or keys[:1] in (["dont"], ["not"])
    if about_doing and suggests and rest[start:] and (order := _order(["to"], rest[start:])):
        return order._replace(rank=Rank.QUESTION)
    verb = english.QUESTION_VERBS[opener]
    if keys[:1] in (["many"], ["much"]):
        verb = "Checking"
    elif not english.FAULTS.isdisjoint(keys) or "causing" in keys:
        verb = "Investigating"
    elif opener in ("which", "what") and ("should" in keys or "better" in keys):
        verb = "Choosing"
    empty = ("causing", "wrong", "should", "use", "think")
    return Request(Rank.QUESTION, verb, [word for word in rest if word.key not in empty])


def is_particular(word: Word) -> bool:
    """Whether a word could tell one task from another."""
    key = word.key
    return key not in english.GENERIC and key not in english.FAULTS and not key.isdigit()
