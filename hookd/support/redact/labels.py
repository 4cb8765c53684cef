"""The words by which people label a secret, in the languages that they write prompts in."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from hookd.support.redact.values import Span, compiled, looks_secret


class Kind(Enum):
    """Its value is the length from which a word that looks the part is taken for one."""

    PASSWORD = 6
    TOKEN = 12
    KEY = 20
    """Most keys are no secret."""


class Label(NamedTuple):
    start: int
    end: int
    kind: Kind
    is_english: bool
    takes_any_word: bool
    """People choose their passwords. A plural, though, heads a list of names."""

    def fits(self, word: str) -> bool:
        is_name = self.kind is not Kind.PASSWORD and compiled(_NAME).fullmatch(word[:100])
        return not is_name and looks_secret(word, self.kind.value)


# "db-password-v2" names a secret, and could be a password.
_NAME = r"[A-Za-z]++\d{0,4}+(?:[_./:-](?:[A-Za-z]++\d{0,4}+|\d{1,8}+))+|(?:[A-Z]?[a-z]{2,}+\d?)+"
_ENGLISH = (
    r"(?=[aclmkpst])(?<![a-z$<])(?<!\$\{|--|</)"
    r"(?:(pass(?:word|wd|phrase|code)s?|pass(?![ \n]\w)|pwd?|cred(?:ential)?s)"
    r"|(?<!max_)(?<!max )((?:auth)?tokens?|secrets?"
    r"|(?:api|access|secret|private|license|master)[_ -]?keys?)"
    r"|(?<![_-])(?<!public )(?<!cache )(?<!host )(?<!gpg )(?<!ency )key)"
    r"(?!_{0,2}[a-z\d-])"
)
# Stems, which an ending may follow. "_" stands for a space.
_PASSWORDS = """
    passwort kennwort zugangsdaten zugangscode slaptažod parool lykilorð nenosiri گذرواژه
    mot_de_passe mdp contrase clave senha palavra-passe wachtwoord lösenord passord adgangskode
    kodeord salasana hasło haslo heslo jelsz parol şifre sifre kata_sandi kata_laluan mật_khẩu
    lozink geslo парол лозинк κωδικ סיסמ كلمة_المرور كلمة_السر رمز_عبور
    पासवर्ड পাসওয়ার্ড รหัสผ่าน 密码 密碼 口令 パスワード 暗証番号 비밀번호 비번 암호 패스워드
"""
_TOKENS = """
    schlüssel geheimnis clé jeton secreto secreta segred segret chave chiave sleutel nyckel klucz
    klíč anahtar kunci khóa bí_mật токен ключ секрет κλειδί מפתח مفتاح
    密钥 秘钥 密鑰 金鑰 令牌 トークン シークレット キー 토큰 시크릿 api_키
"""
_FOREIGN = {
    stem.replace("_", " "): kind
    for stems, kind in ((_PASSWORDS, Kind.PASSWORD), (_TOKENS, Kind.TOKEN))
    for stem in stems.split()
}
_ENDING = r"[a-z\xe0-\u045f]{0,5}+(?![A-Za-z])"

_ASCII_STEMS = tuple(filter(str.isascii, _FOREIGN))

HINTS = "|".join(
    [
        "pass|pw|cred|token|secret|key",
        *(s for s in _FOREIGN if "pass" not in s and "secret" not in s),
    ]
)


def labels_in(text: str) -> list[Label]:
    """In the order of the text."""
    lowered = text.replace("İ", "I").lower()  # the one letter that would become two
    found = []
    for it in compiled(_ENGLISH).finditer(lowered):
        kind = Kind.PASSWORD if it[1] else Kind.TOKEN if it[2] else Kind.KEY
        found.append(Label(*it.span(), kind, True, bool(it[1]) and not it[1].endswith("s")))
    for stem in [s for s in (_ASCII_STEMS if text.isascii() else _FOREIGN) if s in lowered]:
        kind = _FOREIGN[stem]
        for span in _spans(stem, text, lowered):
            found.append(Label(*span, kind, False, kind is Kind.PASSWORD))
    return sorted(found, key=lambda label: label.start)


def _spans(stem: str, text: str, lowered: str) -> Iterator[Span]:
    """Latin, Greek and Cyrillic words may have a short ending. Other scripts go on as they like."""
    ending = compiled(_ENDING if stem[0] < "\u0500" else "")
    start = lowered.find(stem)
    while start >= 0:
        if whole := ending.match(text, start + len(stem)):
            yield start, whole.end()
        start = lowered.find(stem, start + len(stem))
