"""Chooses between what was typed and what was pasted, and fits the result to a tab."""

from hookd.titles.summary import (
    english,
    errors,
    excerpt,
    foreign,
    request,
    steering,
    unspaced,
    words,
)
from hookd.titles.summary.errors import Paste
from hookd.titles.summary.phrase import MIN_WORDS, phrase
from hookd.titles.summary.request import Rank, Request
from hookd.titles.summary.words import Clause, Word

MAX_LENGTH = 48

# How much is read at each end of the typed text, which bounds the time that a title takes.
_END_CLAUSES = 10
_CLAUSE_WORDS = 32

# A question with any other verb says what to do: "how can we speed it up?"
_ONLY_ASKING = {"", "Reviewing", "Choosing", *english.QUESTION_VERBS.values()}


def summarise(prompt: str) -> str | None:
    """The title for a prompt, or None when the previous title should stay."""
    task = steering.task(excerpt.ends(prompt))
    if task is None:
        return None
    command, text = task
    typed, pasted = excerpt.separate(text)
    if unspaced.is_unspaced(typed) and (title := unspaced.phrase(typed)):
        return title
    clauses = [] if unspaced.is_unspaced(typed) else words.clauses(typed)
    clauses = clauses[:_END_CLAUSES] + clauses[_END_CLAUSES:][-_END_CLAUSES:]
    clauses = [clause[:_CLAUSE_WORDS] for clause in clauses]
    if clauses and (language := foreign.detect(clauses)):
        if title_words := foreign.phrase(clauses, language):
            return _fit(title_words)
        clauses = []
    chosen = _choose(request.read(clauses), errors.describe(pasted), command)
    return _fit(phrase(chosen)) if chosen else None


def _choose(requests: list[Request], paste: Paste | None, command: str) -> Request | None:
    topical = [each for each in requests if _has_topic(each)]
    best = max(topical, key=_promise, default=None)
    # "Squash them" and "fix this" have their verb here and their topic elsewhere.
    bare_orders = [r for r in requests if _is_bare_order(r)]
    verb = bare_orders[0].verb if bare_orders else ""
    if best and english.is_verb(command):
        return _under_command(command, best)
    if paste and not (best and best.rank >= Rank.QUESTION and _is_particular(best)):
        asked = best.verb if best and best.rank >= Rank.QUESTION else verb
        return _about_paste(paste, asked or paste.verb, best)
    if best is None:
        implied = english.IMPLIED_OBJECTS.get(verb)
        return Request(Rank.ORDER, verb, words.names(f"the {implied}")) if implied else None
    if not _is_particular(best):  # "The cart total is off. Fix the bug."
        context = [each for each in topical if each.rank > Rank.ASIDE and _is_particular(each)]
        if context and best.topic[-1].key in ("bug", "error", "code", "function", "file"):
            return best._replace(words=max(context, key=lambda each: each.rank).words)
    if verb and best.rank < Rank.QUESTION:
        return best._replace(verb=verb)
    is_prohibition = best.rank == Rank.ASIDE and len(requests) == 1 and len(best.topic) < 3
    return None if is_prohibition or _is_a_reply(best, len(topical)) else best


def _promise(candidate: Request) -> tuple[bool, Rank]:
    """Makes "why does the export hang? Add tests" a title about the export."""
    return candidate.rank >= Rank.QUESTION and _is_particular(candidate), candidate.rank


def _is_bare_order(candidate: Request) -> bool:
    is_how_to = candidate.rank == Rank.QUESTION and candidate.verb not in _ONLY_ASKING
    return (candidate.rank >= Rank.ORDER or is_how_to) and not _has_topic(candidate)


def _has_topic(candidate: Request) -> bool:
    topic = [w for w in candidate.topic if len(w.text) > 1 and not w.key.lstrip("+-").isdigit()]
    if candidate.rank == Rank.PROBLEM:  # "still failing" and "same error" name nothing
        return any(word.key not in english.FAULTS for word in topic)
    return bool(topic)


def _is_particular(candidate: Request) -> bool:
    return any(map(request.is_particular, candidate.topic))


def _is_a_reply(best: Request, topical_clauses: int) -> bool:
    """One plain word is more likely an answer to the agent's question than a task."""
    topic = best.topic
    is_lone_word = topical_clauses == len(topic) == 1 and topic[0].text.isalpha()
    return is_lone_word and not best.verb and best.rank < Rank.QUESTION


def _under_command(command: str, best: Request) -> Request:
    """Gives "Planning store migration" for "/plan migrate the store"."""
    subject = best.words
    for verb, noun in english.VERB_NOUNS.items():
        if command == "plan" and best.verb == english.gerund(verb):
            end = next(
                (at for at, word in enumerate(subject) if at and word.key in english.PREPOSITIONS),
                len(subject),
            )
            subject = [*subject[:end], Word(noun, noun), *subject[end:]]
    return Request(Rank.ORDER, english.gerund(command), subject)


def _about_paste(paste: Paste, verb: str, typed: Request | None) -> Request:
    subject = words.names(paste.subject)
    context: Clause = words.names(paste.file)
    if typed and not context and paste.verb == "Debugging":
        context = list(filter(request.is_particular, typed.topic))[:2]
    if context:
        subject += [Word("in", "in"), *context]
    elif paste.name:
        subject += [Word("for", "for"), *words.names(paste.name)]
    elif len(subject) == 1 and not subject[0].text.endswith(("Error", "Exception")):
        subject.append(Word("error", "error"))
    elif len(subject) == 1:
        subject += words.names("traceback")
    return Request(Rank.PROBLEM, verb, subject)


def _fit(title: list[str]) -> str | None:
    """Drops words from the end while it can, and then shortens the longest."""
    if not title:
        return None
    while len(" ".join(title)) > MAX_LENGTH and len(title) > MIN_WORDS:
        if title[-2] == "not":  # dropping it would say the opposite
            del title[1]
        else:
            del title[-2 if title[-2] in english.GRAMMAR else -1]
    while (excess := len(" ".join(title)) - MAX_LENGTH) > 0:
        longest = max(title, key=len)
        title[title.index(longest)] = longest[: max(len(longest) - excess - 1, 12)] + "…"
    first = title[0]
    if first.isalpha() and first.islower() and len(first.capitalize()) == len(first):
        title[0] = first.capitalize()
    return " ".join(title)
