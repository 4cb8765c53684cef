"""Finds the clause of an English prompt that says what is wanted."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import takewhile
from typing import NamedTuple

from hookd.titles.summary import english
from hookd.titles.summary.english import vocabulary
from hookd.titles.summary.excerpt import pattern
from hookd.titles.summary.words import Clause, Word

_JOINERS = vocabulary("and then so")
_MODALS = vocabulary("can could would will")
_ASKING = vocabulary("please pls plz kindly lets need want you u help")
_BEFORE_ANY_VERB = vocabulary("please pls to lets")
_PROHIBITIONS = vocabulary("dont not never shouldnt")
_YES_NO_OPENERS = vocabulary("is are does do did has have can will should")
_CONDITIONS = vocabulary("when if once before after while since as in on for given without instead")
_FINITE = english.AUXILIARIES | english.NEGATIONS | english.LINKING_VERBS | set(english.FAULT_NOUNS)
_BEFORE_LOG_IN = english.NEGATIONS | english.PRONOUNS | {"to", "can", "users"}
_OBJECT_STARTS = english.DETERMINERS | {"it", "them", "me", "that"}
_CLAUSE_STARTS = english.DETERMINERS | english.SUBORDINATORS | english.PRONOUNS | {"to"}
_TROUBLE = english.FAULTS | english.NEGATIONS | {"nothing", "keep", "keeps"}
_NEVER_TASKS = english.FAULTS | english.LINKING_VERBS
_NO_TOPIC = english.GRAMMAR | english.FILLERS | english.VAGUE | english.LINKING_VERBS

# Openings that only introduce the point. Those in the group announce a fault.
_FRAME = r"""(?x)
    (?:\w*\ ){0,4}?
    (?: (?:notice|report|say|said|complain)\w*\ that | (?:says|said)(?=\ (?:the|our|my)\ )
      | (?:i|we|ive)\ (?:just\ )?noticed | (?:^|it\ )(?:looks|seems)\ like | i\ meant
      | any\ (?:ideas?|clue)(?=\ [wh]) | think(?:\ \w+)?\ about | next\ up(?:\ is)?
      | (?:(?:task|job|goal)\ is | (?:^|its\ |now\ )time | is\ there\ (?:\w+\ ){1,2}way)(?=\ to)
      | the\ same(?:\ thing)?\ (?:for|with|in|on)
      | ( (?:bug|issue|problem)\ where | (?:wrong|an\ issue|a\ problem|trouble|issues)\ with )
    )\ (?=.)
"""
_COMPARISON = r"(?:\w* ){0,4}?(?:what|whats|explain)(?: \w+){0,2} (?:differences?|changed) between "
_ROLE = ("you are a ", "you are an ", "youre a ", "youre an ", "act as ")
_COMPOUNDS = {
    ("times", "out"): "timeout",
    ("timing", "out"): "timeout",
    ("timed", "out"): "timeout",
    ("double", "check"): "check",
    ("back", "up"): "backup",
    ("sign", "up"): "signup",
    ("log", "in"): "login",
    ("log", "out"): "logout",
}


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
    requests: list[Request] = []
    for clause in clauses:
        for part in _split(_with_compounds(clause)):
            requests.append(_with_antecedent(_unframed(part), requests))
    return requests


def _with_compounds(clause: Clause) -> Clause:
    joined = clause[:1]
    for word in clause[1:]:
        compound = _COMPOUNDS.get((joined[-1].key, word.key))
        # "The error log in production" is about a log.
        if compound == "login" and len(joined) > 1 and joined[-2].key not in _BEFORE_LOG_IN:
            compound = None
        if compound:
            joined[-1] = Word(compound, compound)
        else:
            joined.append(word)
    return joined


def _with_antecedent(request: Request, earlier: list[Request]) -> Request:
    """Reads "the image is huge, make it smaller" as "make the image smaller"."""
    if len(request.words) < 2 or request.words[0].key not in ("it", "them") or not request.verb:
        return request
    for candidate in reversed(earlier):
        if topic := candidate.topic:
            rest = candidate.words[candidate.words.index(topic[0]) :]
            subject = takewhile(lambda word: word.key not in _NO_TOPIC, rest)
            return request._replace(words=[*subject, *request.words[1:]])
    # "Make it red" adjusts the work in hand.
    return (
        request._replace(words=[])
        if request.verb == "Making" and len(request.words) < 3
        else request
    )


def _split(clause: Clause) -> Iterator[Clause]:
    """People leave out the punctuation: "the build is red can you look"."""
    keys = [word.key for word in clause] + ["", ""]
    start = 0
    for at in range(1, len(clause)):
        key, following = keys[at], keys[at + 1]
        if key in _JOINERS:
            splits = following in ("then", "i", "it", "why", "also", "just", "need") or (
                following in english.VERBS
                and (following not in english.NOUN_VERBS or keys[at + 2] in _OBJECT_STARTS)
            )
        elif key in ("please", "pls", "plz", "lets", "just"):
            splits = following in english.VERBS and keys[at - 1] not in english.LEAD_INS
        elif key == "to":  # "use the staging key to test the client"
            splits = keys[start] == "use" and following in english.VERBS
        else:
            splits = key in ("but", "because") or (key in _MODALS and following in ("you", "u"))
        if splits and keys[at - 1] not in english.QUESTION_VERBS:
            yield clause[start:at]
            start = at
    yield clause[start:]


def _unframed(clause: Clause) -> Request:
    text = " ".join([word.key for word in clause])
    if text.startswith(_ROLE):
        return Request(Rank.ASIDE, "", [])
    if comparison := pattern(_COMPARISON).match(text):
        return Request(Rank.QUESTION, "Comparing", clause[comparison[0].count(" ") :])
    frame = pattern(_FRAME).match(text)
    if not frame or (english.is_verb(clause[0].key) and clause[0].key != "time"):
        return _classify(clause)
    rest = clause[frame[0].count(" ") :]
    return Request(Rank.PROBLEM, "Debugging", rest) if frame[1] else _classify(rest)


def _classify(clause: Clause) -> Request:
    start = _lead_in_length(clause)
    lead, rest = [word.key for word in clause[:start]], clause[start:]
    if not rest:
        return Request(Rank.ASIDE, "", [])
    if rest[0].key in english.QUESTION_VERBS and (rest[0].key != "when" or _opens_finite(rest[1:])):
        return _question(rest)
    if order := _order(lead, rest):
        if lead[:1] == ["should"] and any(word.key == "or" for word in rest):
            return Request(Rank.QUESTION, "Choosing", order.words)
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
    verb, rest = words[0].key, words[1:]
    # "Would you mind fixing" asks; "I am building" gives the background.
    is_gerund = verb.endswith("ing") and verb not in _NEVER_TASKS and "been" not in lead
    if is_gerund and english.base_form(verb) not in english.NOUN_VERBS - {"build"}:
        verb = english.base_form(verb)
    if not _is_used_as_verb(verb, lead, rest):
        return None
    shown = english.gerund(verb)
    if rest and rest[0].key in english.PARTICLES:
        shown, rest = f"{shown} {rest[0].key}", rest[1:]
    elif len(rest) > 1 and rest[-1].key in ("up", "out", "off"):
        shown, rest = f"{shown} {rest[-1].key}", rest[:-1]
    if len(rest) > 1 and rest[0].key == "and" and rest[1].key in english.VERBS:
        rest = rest[2:]  # "commit and push"
    if verb == "make" and rest and rest[0].key in ("a", "an"):
        shown = "Creating"
    if verb in english.PREPARING_VERBS or (is_gerund and "mind" not in lead):
        return Request(Rank.PREPARATION, shown, rest)
    return Request(Rank.ORDER if _ASKING.isdisjoint(lead) else Rank.EXPLICIT, shown, rest)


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
    if verb == "keep" and rest and rest[0].key.endswith("ing"):
        return False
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
    elif opener == "where" and keys[:1] in (["is"], ["are"]) and _is_participle(keys[-1]):
        return Request(Rank.QUESTION, "Finding where", [*rest[1:-1], rest[0], rest[-1]])
    empty = ("causing", "wrong", "should", "use", "think", "work")
    return Request(Rank.QUESTION, verb, [word for word in rest if word.key not in empty])


def _is_participle(key: str) -> bool:
    return key.endswith("ed") and key not in english.LINKING_VERBS


def is_particular(word: Word) -> bool:
    """Whether a word could tell one task from another."""
    key = word.key
    return key not in english.GENERIC and key not in english.FAULTS and not key.isdigit()
