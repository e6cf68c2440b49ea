"""All that is particular to a language. `[language.CODE]` in ccfqa.toml adds a row to this table."""

from dataclasses import dataclass
from typing import Literal

import regex

PIVOT = "eng"
MIXTURES = {
    "Hans": ["Han"],
    "Hant": ["Han"],
    "Jpan": ["Han", "Hiragana", "Katakana"],
    "Kore": ["Hangul", "Han"],
}


@dataclass(frozen=True)
class Language:
    name: str
    tag: str
    """BCP 47. Browsers choose glyphs by it."""
    whisper: str = ""
    mkqa: str = ""
    script: str = "Latin"
    """A Unicode script, or one of the mixtures Hans, Hant, Jpan and Kore."""
    unit: Literal["word", "character"] = "word"
    """What the gate counts errors in: WER or CER."""
    style: str = ""
    """What a translator is told about this language."""
    asks: str = ""
    """A pattern that every question matches, with or without a question mark."""
    unfinished: str = ""
    """A pattern that a question matches when it was cut short."""

    @property
    def letters(self) -> str:
        """A pattern for one letter of its script."""
        return "[" + "".join(rf"\p{{{name}}}" for name in MIXTURES.get(self.script, [self.script])) + "]"

    def check(self, name: str) -> None:
        for field, pattern in [
            ("script", self.letters),
            ("asks", self.asks),
            ("unfinished", self.unfinished),
        ]:
            try:
                regex.compile(pattern)
            except regex.error:
                what = "a Unicode script, such as Latin" if field == "script" else "a regular expression"
                raise ValueError(f"{name}.{field} is not {what}") from None


LANGUAGES = {
    "cmn": Language(
        "Mandarin Chinese", "zh-Hans", "zh", "zh_cn", "Hans", "character",
        style="Standard Mandarin in Simplified characters.",
        asks="什么|甚么|啥|谁|哪|何|几|多[少大长久高远深重宽快老]|怎|吗|呢|是否|还是|有没有|是不是|[是为叫]$",
    ),
    "eng": Language(
        "English", "en", "en", "en",
        # In "actor who played…" it only starts a relative clause.
        asks=r"(?<!^(the )?\w{4,} )\bwho\b|\b(whom|whose|whos|what|whats|when|where|which|why|how)\b"
        r"|^(is|are|was|were|do|does|did|can|has|have|name)\b",
    ),
    "fra": Language(
        "French", "fr", "fr", "fr",
        asks=r"(?<!^(l'|le |la )?\w{5,} )\bqui\b|\b(que|qu|quoi|quel(le)?s?|quand|o[uù]|comment|combien)\b"
        r"|\b(pourquoi|l[ae]s?quel(le)?s?)\b|-(t-)?(ils?|elles?|on|ce)\b",
    ),
    "jpn": Language(
        "Japanese", "ja", "ja", "ja", "Jpan", "character",
        style="Polite form (です・ます), foreign names in katakana.",
        asks="何|誰|だれ|いつ|どこ|どの|どれ|どちら|どっち|どう|どんな|なに|なん|なぜ|いく[つら]|[かは]。?$",
    ),
    "kor": Language(
        "Korean", "ko", "ko", "ko", "Kore", "character",
        style="Polite form, foreign names in Hangul.",
        asks=r"([까요가냐니지죠야나은는]|누구|언제|어디|무엇|얼마)[\s.\"']*$",
        unfinished="누[구가굴]|언제|어[디느떤떻]|무[엇슨]|뭐|몇|얼마|왜|며칠|[한된을를의에이]$",
    ),
    "rus": Language(
        "Russian", "ru", "ru", "ru", "Cyrillic",
        style="Personal names in Cyrillic, given name first.",
        asks=r"\b(кто|кого|кому|кем|ком|что|чего|чему|ч[её]м|чей|чь\w+|когда|где|куда|откуда|как\w*"
        r"|скольк\w+|насколько|почему|зачем|ли)\b|^(\w\w? )?котор",
    ),
    "spa": Language(
        "Spanish", "es", "es", "es",
        asks=r"\b(qui[eé]n(es)?|qué|cu[aá]l(es)?|cu[aá]ndo|a?d[oó]nde|c[oó]mo|cu[aá]n(t[oa]s?)?)\b"
        r"|(^|\b(a|en|de|con|por|para|desde|hasta|sobre) )que\b",
    ),
    "yue": Language(
        "Cantonese", "yue-Hant-HK", "yue", "zh_hk", "Hant", "character",
        style="Cantonese as it is spoken in Hong Kong (係, 嘅, 邊個, 乜嘢), in Traditional characters. "
        "Not standard written Chinese.",
        asks="什麼|甚麼|乜|咩|誰|邊|哪|那[個一裡裏]|何|幾|多[少大長久高遠深重寬快老]|點|怎|嗎|呢|是否|係咪|定係|有冇"
        "|[是係為叫]$",
    ),
}  # fmt: skip
