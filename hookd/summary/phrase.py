"""Shortens a request to a few words that still read as English."""

from typing import NamedTuple

from hookd.summary import english
from hookd.summary.request import Request, is_particular
from hookd.summary.words import Clause, Word

MIN_WORDS, MAX_WORDS = 3, 5

_LINKS = english.PREPOSITIONS | english.CONJUNCTIONS
_BREAKS = (
    english.SUBORDINATORS | english.AUXILIARIES | english.NEGATIONS | english.LINKING_VERBS
) - {"work"} | english.PRONOUNS
_SKIPPED = english.DETERMINERS | english.FILLERS
_OWNING = english.vocabulary("in of for on")  # "tests for the parser" are "parser tests"
_DIAGNOSING = ("Debugging", "Investigating")


class _Group(NamedTuple):
    """A run of content words, and the preposition or conjunction that led to it."""

    link: str
    words: Clause


def phrase(request: Request) -> list[str]:
    verb = request.verb.split()
    groups = _groups(request.words)
    if request.verb in _DIAGNOSING or request.verb == "Fixing":
        groups = _name_the_fault(groups)
    if not groups:
        return []
    words = _fill(groups, MAX_WORDS - len(verb), MIN_WORDS - len(verb))
    if groups[0].link in ("to", "from") and verb and len(verb) + len(words) < MAX_WORDS:
        verb.append(groups[0].link)  # "Switching to pnpm"
    if len(verb) + len(words) >= MIN_WORDS:
        return verb + [word.text for word in words]
    return _pad(request, words)


def _groups(words: Clause) -> list[_Group]:
    groups = [_Group("", [])]
    for at, word in enumerate(words):
        key = word.key
        if key == "out" and groups[-1].words and words[at - 1].key in ("times", "timing", "timed"):
            groups[-1].words[-1] = Word("timeout", "timeout")
        elif key in _LINKS:
            groups.append(_Group(key, []))
        elif key in _BREAKS or (key == "work" and at == len(words) - 1):
            groups.append(_Group("", []))
        elif key not in _SKIPPED:
            groups[-1].words.append(word)
    groups = [
        group
        for group in groups
        if any(word.key not in english.VAGUE for word in group.words)
        or (group.words and group is groups[0])
    ]
    # Of "from 4.2 to 5.1", the destination says more.
    if len(groups) > 2 and (groups[1].link, groups[2].link) == ("from", "to"):
        del groups[1]
    return groups


def _name_the_fault(groups: list[_Group]) -> list[_Group]:
    """Turns "page is slow" into "slow page", and "app crashes" into "app crash"."""
    for position, group in enumerate(groups[:3]):
        for at, word in enumerate(group.words):
            is_predicate = at == len(group.words) - 1 and (at > 0 or position > 0)
            if noun := english.FAULT_NOUNS.get(word.key):
                named = [Word(noun, noun)]
            elif word.key in english.FAULT_ADJECTIVES and is_predicate:
                named = []
            else:
                continue
            before = [*groups[:position], _Group(group.link, group.words[:at])]
            subject, *others = [g for g in before if g.words] or [_Group("", [])]
            words = subject.words + named if named else [word, *subject.words]
            after = [_Group("", group.words[at + 1 :]), *groups[position + 1 :]]
            return [_Group("", words), *others, *(g for g in after if g.words)]
    return groups


def _fill(groups: list[_Group], room: int, wanted: int) -> Clause:
    words = _best(groups[0].words, room)
    for link, more in groups[1:4]:
        free = room - len(words)
        says_little = not any(map(is_particular, words))
        particular = [word for word in more if word.key not in english.GENERIC] or more
        if says_little and (link in _OWNING or not link or len(particular) >= free):
            if len(more) > 1 and link not in _OWNING and _is_verb_form(more[0].key):
                more = more[1:]
            words = _best(more, max(free, room - 1 if len(words) > 2 else free)) + words
            words = _best(words, room)
        elif link and free > min(len(particular), 2):
            words += [Word(link, link), *_best(more, free - 1)]
        elif link in _OWNING and free and (named := [w for w in more if _is_proper(w)]):
            return [named[0], *words]
        elif link and free == 2 and len(words) < wanted:
            words += [Word(link, link), *_best(more, 1)]
        elif link in _OWNING and free == 2:
            return _best(particular, 2) + words
        elif not link and free and (len(words) < wanted or _is_proper(more[0])):
            words += _best(more, free)
        else:
            break
    return words


def _is_proper(word: Word) -> bool:
    return word.is_name and not word.text[0].isdigit()


def _is_verb_form(key: str) -> bool:
    return key in english.VERBS or (key.endswith("s") and key[:-1] in english.VERBS)


def _best(words: Clause, count: int) -> Clause:
    """The most telling words, in their order. The last is the noun that the others describe."""
    if len(words) <= count:
        return list(words)

    def weight(at: int) -> int:
        word = words[at]
        if word.key in english.GENERIC or word.key in english.VAGUE:
            return 0
        return 3 if _is_proper(word) else 2 if at == len(words) - 1 else 1

    kept = sorted(range(len(words)), key=weight, reverse=True)[:count]
    return [words[at] for at in sorted(kept)]


def _pad(request: Request, words: Clause) -> list[str]:
    """Reaches three words without claiming anything that the prompt did not."""
    texts = [word.text for word in words]
    if not request.verb:
        return ["Working", "on", *texts]
    (word,) = words
    if word.text.rpartition(".")[2].isalpha() and "." in word.text and word.text[-4:] != ".com":
        return [request.verb, word.text, "file"]
    if is_particular(word) and (noun := english.NEUTRAL_NOUNS.get(request.verb)):
        return [request.verb, word.text, noun]
    keys = [word.key for word in request.words]
    if "a" in keys or "an" in keys:
        return [request.verb, "an" if "an" in keys else "a", word.text]
    if not is_particular(word) or not english.DETERMINERS.isdisjoint(keys) or word.key == "readme":
        return [request.verb, "the", word.text]
    return ["Help", request.verb.lower(), word.text]
