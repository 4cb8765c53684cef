"""Shortens a request to a few words that still read as English."""

from typing import NamedTuple

from hookd.titles.summary import english
from hookd.titles.summary.request import Request, is_particular
from hookd.titles.summary.words import Clause, Word

MIN_WORDS, MAX_WORDS = 3, 5

_LINKS = english.PREPOSITIONS | english.CONJUNCTIONS
_COPULAS = english.vocabulary("is are should must")
_BREAKS = (
    english.SUBORDINATORS | english.AUXILIARIES | english.NEGATIONS | english.LINKING_VERBS
) - {"work"} | english.PRONOUNS
_SKIPPED = english.DETERMINERS | english.FILLERS
_OWNING = english.vocabulary("in of for on")  # "tests for the parser" are "parser tests"
_DIRECTIONS = english.vocabulary("to from onto into")
_TOOLS = english.vocabulary("script function method program tool command helper regex query job")
_REPAIRING = ("Debugging", "Investigating", "Fixing")


class _Group(NamedTuple):
    """A run of content words, and the preposition or conjunction that led to it."""

    link: str
    words: Clause


def phrase(request: Request) -> list[str]:
    verb = request.verb.split()
    is_sentence = request.verb in ("", "Checking", "Finding where")
    groups = _groups(request.words, _LINKS | _COPULAS if is_sentence else _LINKS)
    if request.verb in _REPAIRING:
        groups = _name_the_fault(groups)
    if not groups:
        return []
    words = _fill(groups, MAX_WORDS - len(verb), MIN_WORDS - len(verb))
    if groups[0].link in _DIRECTIONS and verb and len(verb) + len(words) < MAX_WORDS:
        verb.append(groups[0].link)  # "Switching to pnpm"
    if len(verb) + len(words) >= MIN_WORDS:
        return verb + [word.text for word in words]
    return _pad(request, words)


def _groups(words: Clause, links: frozenset[str]) -> list[_Group]:
    groups = [_Group("", [])]
    previous = ""
    for word in words:
        key = word.key
        if key in _SKIPPED or (previous in english.NEGATIONS and key in english.AUXILIARIES):
            continue
        is_negated = previous in english.NEGATIONS and key not in english.GRAMMAR
        if is_negated and any(group.words for group in groups):
            groups[-1] = _Group("not", [_negated(word, previous)])
        elif previous in ("that", "which") and key.endswith("s") and _is_verb_form(key):
            verb = english.base_form(key)  # "a script that renames" is "a script to rename"
            groups[-1] = _Group("to", [Word(verb, verb)])
        elif key in links:
            groups.append(_Group(key, []))
        elif key in _BREAKS or (key == "work" and word is words[-1]):
            groups.append(_Group("", []))
        else:
            groups[-1].words.append(word)
        previous = key
    groups = [
        group
        for group in groups
        if group.link == "not"
        or any(word.key not in english.VAGUE for word in group.words)
        or (group.words and group is groups[0])
    ]
    # Of "from 4.2 to 5.1", the destination says more.
    if len(groups) > 2 and (groups[1].link, groups[2].link) == ("from", "to"):
        del groups[1]
    return groups


def _negated(word: Word, negation: str) -> Word:
    """What follows "not" in a title: "doesn't load" becomes "not loading"."""
    follows_do = negation.startswith(("do", "did", "wo", "ca", "could"))
    is_infinitive = follows_do or (negation == "never" and not word.key.endswith(("ed", "nt")))
    if word.is_name or not is_infinitive or word.key in ("login", "logout", "signup"):
        return word
    verb = english.base_form(word.key)
    return Word(english.gerund(verb).lower().split()[0], word.key)


def _name_the_fault(groups: list[_Group]) -> list[_Group]:
    """Turns "page is slow" into "slow page", and "app crashes" into "app crash"."""
    for position, group in enumerate(groups[:3]):
        for at, word in enumerate(group.words):
            is_predicate = at == len(group.words) - 1 and (at > 0 or position > 0)
            if group.link == "not":
                return groups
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
        if link == "not":  # without it the title would say the opposite
            words = [*_best(words, room - 2), Word(link, link), more[0]]
            return words + more[1:] if len(words + more) <= room + 1 else words
        if link == "to" and english.is_verb(more[0].key) and 1 < len(more) >= free:
            # In "a script to rename photos" the purpose says more than the thing.
            words = words[-1:] if words[-1].key in _TOOLS else words
            noun = next(filter(is_particular, reversed(more[1:])), more[-1])
            purpose = [Word(link, link), more[0], noun]
            return words + purpose if len(words + purpose) <= room else words
        if says_little and (link in _OWNING or not link or len(particular) >= free):
            if len(more) > 1 and link not in _OWNING and _is_verb_form(more[0].key):
                more = more[1:]
            words = _best(more, max(free, room - 1 if len(words) > 2 else free)) + words
            words = _best(words, room)
        elif link and free > min(len(particular), 2):
            words += [Word(link, link), *_best(more, free - 1)]
        elif link in _OWNING and free and (named := [w for w in more if _is_proper(w)]):
            return [named[0], *words]
        elif link in _OWNING - {"on"} and free == 2 and len(words) >= wanted:
            return _best(particular, 2) + words
        elif link and free == 2 and (len(words) < wanted or link in _DIRECTIONS):
            words += [Word(link, link), *_best(more, 1)]
        elif not link and free and (len(words) < wanted or _is_proper(more[0])):
            words += _best(more, free)
        else:
            break
    return words


def _is_proper(word: Word) -> bool:
    return word.is_name and not word.text[0].isdigit()


def _is_verb_form(key: str) -> bool:
    return not key.endswith("ing") and english.base_form(key) in english.VERBS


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
    keys = {each.key for each in request.words}
    verb = request.verb
    if word.text.rpartition(".")[2].isalpha() and "." in word.text and word.text[-4:] != ".com":
        return [verb, word.text, "file"]
    if word.text[0] == "#":
        return [verb, "issue", word.text]
    if articles := keys & {"a", "an"}:
        return [verb, max(articles), word.text]
    noun = english.NEUTRAL_NOUNS.get(verb, "task" if word.is_name else "")
    if (
        noun
        and is_particular(word)
        and (verb in _REPAIRING or english.DETERMINERS.isdisjoint(keys))
    ):
        return [verb, word.text, noun]
    is_new = (
        verb in ("Adding", "Writing", "Suggesting") and word.key[-1:] == "s" and "the" not in keys
    )
    return [verb, "some" if is_new else "the", word.text]
