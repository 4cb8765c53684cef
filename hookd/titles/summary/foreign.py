"""Titles in other languages written with spaces: the prompt's own words, less the small ones."""

from hookd.titles.summary import english
from hookd.titles.summary.excerpt import pattern
from hookd.titles.summary.languages import OTHER_ACKNOWLEDGEMENTS, Language, fold, languages
from hookd.titles.summary.phrase import MAX_WORDS, MIN_WORDS
from hookd.titles.summary.words import Clause, Word

_NEVER_BORROWED = english.GRAMMAR | english.VERBS | english.FILLERS
_ENGLISH = _NEVER_BORROWED | english.FAULTS
_UNKNOWN = Language(OTHER_ACKNOWLEDGEMENTS, frozenset(), frozenset(), (), "")
_ELISION = r"(?i)^(?:[cdjlmnst]|qu|un|[dn]ell|[sd]?[au]ll)'"
_KOREAN_ENDING = r"(?<=\w)(?:해 ?(?:주세요|주실래요|줄래|줘요?|봐)|해|주세요|줘|에서|[을를])$"


def detect(clauses: list[Clause]) -> Language | None:
    """The language of a prompt, or None for English."""
    keys = {word.key for clause in clauses for word in clause} - {"", "ok"}
    english_words = len(keys & _ENGLISH)
    letters = "".join(keys)
    if letters.isascii() and 2 * english_words > len(keys):
        return None
    if not letters.isascii() and pattern("[가-힣]").search(letters) and english_words < 3:
        return languages()[-1]
    folded = set(map(fold, keys))

    def evidence(language: Language) -> int:
        return len(folded & language.fillers) + len(folded & language.links)

    likeliest = max(languages(), key=evidence)
    enough = 2 if letters.isascii() and len(keys) > 3 else 1
    if keys and keys <= OTHER_ACKNOWLEDGEMENTS:
        return _UNKNOWN
    if evidence(likeliest) >= max(english_words + 1, enough):
        return likeliest
    # An English sentence of this length would have a small word or a verb that we know.
    is_long = sum(not word.is_name for clause in clauses for word in clause) > 5
    return (
        _UNKNOWN
        if keys.isdisjoint(_NEVER_BORROWED) and (is_long or not letters.isascii())
        else None
    )


def phrase(clauses: list[Clause], language: Language) -> list[str]:
    candidates = [_without_fillers(clause, language) for clause in clauses]
    words = max(candidates, key=lambda clause: _promise(clause, language))
    clause = clauses[candidates.index(words)]
    opening = candidates[0]
    if (
        opening is not words
        and len(opening) == 1
        and opening[0].key.startswith(language.verb_stems)
    ):
        words = opening + words  # "Fix, please, the form"
    content = [word for word in words if word.key not in language.links]
    if language is _UNKNOWN and len(words) > MAX_WORDS:  # its shortest words are likely links
        words = content = [word for word in words if word.is_name or len(word.text) > 2]
    if sum(word.key not in language.negations for word in content) < 2:
        return []
    if len(words) > MAX_WORDS:
        words = _shorten(words, content, language)
    texts = [word.text for word in words]
    if len(texts) < MIN_WORDS and language.task:
        return _pad(texts, clause, language)
    return texts


def _without_fillers(clause: Clause, language: Language) -> Clause:
    kept: Clause = []
    for word in clause:
        text = word.text
        if fold(word.key) in language.fillers or word.key in ("ok", "okay"):
            continue
        if "'" in text:
            text = pattern(_ELISION).sub("", text)
        elif text[-1] >= "가":
            text = pattern(_KOREAN_ENDING).sub("", text)
        key = fold(text.lower()) if word.key else ""
        dangles = key in language.links and (not kept or kept[-1].key in language.links)
        if key not in language.fillers and not dangles:
            kept.append(Word(text, key, word.is_name))
    return kept[:-1] if kept and kept[-1].key in language.links else kept


def _promise(clause: Clause, language: Language) -> tuple[bool, bool, int]:
    """Prefers an order that is not a prohibition, and then a clause with enough to say."""
    keys = [word.key for word in clause]
    orders = any(key.startswith(language.verb_stems) for key in keys[:2] + keys[-1:])
    return len(keys) > 1, orders and language.negations.isdisjoint(keys), min(len(keys), 3)


def _shorten(words: Clause, content: Clause, language: Language) -> Clause:
    if content[-1].key.startswith(language.verb_stems) and not content[0].key.startswith(
        language.verb_stems
    ):  # German, Dutch and Korean put the verb last
        return [*content[:-1][: MAX_WORDS - 1], content[-1]]
    kept = content[:MAX_WORDS]
    spare = MAX_WORDS - len(kept)
    links = [word for word in words if word.key in language.links][-spare:] if spare else []
    shown = {id(word) for word in kept + links}
    return [word for word in words if id(word) in shown]


def _pad(texts: list[str], clause: Clause, language: Language) -> list[str]:
    """Puts back the article between two words, or else calls them a task."""
    typed = [word.text for word in clause]
    for at in range(len(typed) - 2):
        if typed[at : at + 3 : 2] == texts and typed[at + 1].isascii():
            return typed[at : at + 3]
    return [*texts, language.task] if language.task >= "가" else [f"{language.task}:", *texts]
