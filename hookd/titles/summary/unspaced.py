"""Titles in scripts written without spaces: the asking clause, less its politeness."""

import unicodedata

from hookd.titles.summary import words
from hookd.titles.summary.excerpt import pattern

_MAX_WIDTH = 48  # terminal columns, of which most of these characters take two
_SCRIPT = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_LATIN_RUN = r"[!-~]+"
_CLAUSE_END = r"[。、，！？：；\n]|[,.!?:;](?: |$)"
_OPENING = (
    r"^(?:请问|请你?|請你?|麻烦你?|你好|您好|你?能不能|你?能否|你?可以|你能|[帮幫](?:我|忙)|给我|我想要?"
    r"|我需要|然后|现在|另外|那么|只要|只|把|すみませんが?|こんにちは|ちょっと|では|じゃあ|あと|まず"
    r"|[こそ]の|ช่วย|กรุณา| )+"
)
_CLOSING = (
    r"(?:を?お願い(?:いた)?(?:します|できますか)?|(?:して)?(?:ください|下さい|ほしい(?:です)?"
    r"|もらえ(?:ます|ません)?か?|くれ(?:ますか|る)?|いただけ(?:ます|ません)か)|して|したい(?:です)?"
    r"|(?:の|ん)?です[かがね]?|一下|好吗|[吗嗎吧呢啊]|谢谢|หน่อย|ครับ|ค่ะ|คะ| )$"
)
_ACKNOWLEDGEMENT = (
    r"(?i)[谢謝]+你?|多谢|感谢|非常|好的?|是的?|对|没问题|没错|可以|继续|繼續|再[试試]一?[次下]|重试|明白|收到"
    r"|不错|不行|不对|还是|太|很|棒|行|嗯|了|你好|[请請吧]|就?这样|开始|はい|いいえ|うん|ありがとう|ございま(?:す|した)"
    r"|どうも|了解|わかりました|分かりました|続けて?|続き|続行|進めて?|もう一[度回]|やって|試して?|みて|それで|大丈夫"
    r"|いい|完璧|動きました|よろしく|お願い|します|しました|ください|です|[ねよを]|おはよう|こんにちは|お疲れ様|オッケー"
    r"|ขอบคุณ|ครับ|ค่ะ|ใช่|โอเค|ต่อ|เลย|ok|[\d\s]"
)
_ORDER = (
    r"[请請]|[帮幫]|修[复正改復]|添加|增加|实现|重构|优化|删除|检查|解释|写|升级|为什么|怎么|如何"
    r"|ください|下さい|お願い|ほしい|[してえいっん]て$|追加|実装|作成|なぜ|ช่วย"
)
_PROHIBITION = r"不要|不用|^别|ないで"


def is_unspaced(text: str) -> bool:
    """Whether such a script carries the sentence, and is not just quoted in an English one."""
    if text.isascii():
        return False
    characters = len(pattern(_SCRIPT).findall(text[:400]))
    return characters > len(pattern(r"[A-Za-z]+ ").findall(text[:400]))


def phrase(text: str) -> str | None:
    clauses = pattern(_CLAUSE_END).split(text)
    clauses = [c[:120] for c in clauses[:6] + clauses[6:][-6:]]
    topical = [c for c in clauses if len(pattern(_ACKNOWLEDGEMENT).sub("", c)) > 1]
    for clause in sorted(topical, key=_promise, reverse=True):
        clause = pattern(_LATIN_RUN).sub(lambda run: _safe(run[0]), clause)
        clause = pattern(_OPENING).sub("", " ".join(clause.split())).replace("一下", "")
        for _ in range(3):
            clause = pattern(_CLOSING).sub("", clause)
        if len(clause) > 2:
            return _cut(clause)
    return None


def _promise(clause: str) -> tuple[bool, bool]:
    return not pattern(_PROHIBITION).search(clause), bool(pattern(_ORDER).search(clause))


def _safe(run: str) -> str:
    return " ".join(word.text for word in words.names(run))


def _cut(text: str) -> str:
    """Marks have no width, so the cut never parts one from its letter."""
    width = 0
    for at, character in enumerate(text):
        if unicodedata.category(character)[0] != "M":
            width += 2 if unicodedata.east_asian_width(character) in "WF" else 1
            if width > _MAX_WIDTH or at >= _MAX_WIDTH - 4:
                return text[:at].rstrip()
    return text[:_MAX_WIDTH].rstrip()
