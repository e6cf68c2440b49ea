"""All that is particular to a language. `[language.CODE]` in ccfqa.toml adds a row to this table."""

from collections.abc import Mapping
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
    reading: Literal["spelling", "pinyin", "jyutping", "kana"] = "spelling"
    """How the gate finds what a word sounds like."""
    respell: str = ""
    """Rules of the form `pattern>letters`, in order, that make words which sound alike look alike."""
    alike: str = ""
    """Groups of the form `spoken|written|written`: Whisper's other ways to write a word."""
    fleurs: str = ""
    """Its name in FLEURS."""
    fillers: str = ""
    """Words that say nothing in an answer, and earn no `strict_f1`."""
    kin: str = ""
    """Whisper's code for a language that it cannot reliably tell from this one."""

    @property
    def letters(self) -> str:
        """A pattern for one letter of its script."""
        return "[" + "".join(rf"\p{{{name}}}" for name in MIXTURES.get(self.script, [self.script])) + "]"

    def check(self, name: str) -> None:
        for field, pattern in [
            ("script", self.letters),
            ("asks", self.asks),
            ("unfinished", self.unfinished),
            *(("respell", rule.rpartition(">")[0]) for rule in self.respell.split()),
        ]:
            try:
                regex.compile(pattern)
            except regex.error:
                what = "a Unicode script, such as Latin" if field == "script" else "a regular expression"
                raise ValueError(f"{name}.{field} is not {what}") from None


LANGUAGES = {
    "cmn": Language(
        "Mandarin Chinese", "zh-Hans", "zh", "zh_cn", "Hans", "character",
        reading="pinyin",
        fleurs="cmn_hans_cn",
        fillers="年",
        kin="yue",
        alike="二|两|兩",
        style="Standard Mandarin in Simplified characters.",
        asks="什么|甚么|啥|谁|哪|何|几|多[少大长久高远深重宽快老]|怎|吗|呢|是否|还是|有没有|是不是|[是为叫]$",
    ),
    "eng": Language(
        "English", "en", "en", "en",
        fleurs="en_us",
        fillers="a an the of and or in on at to by for from with is are was were it its as s",
        alike="mister|mr missus|mrs doctor|dr saint|st mount|mt junior|jr versus|vs percent|% two|ii",
        respell=r"ph>f ck>k c(?=[eiy])>s c(?!h)>k ^wr>r ^kn>n ^wh(?!o)>w z>s (?<=\w\w)our$>or y>i",
        # In "actor who played…" it only starts a relative clause.
        asks=r"(?<!^(the )?\w{4,} )\bwho\b|\b(whom|whose|whos|what|whats|when|where|which|why|how)\b"
        r"|^(is|are|was|were|do|does|did|can|has|have|name)\b",
    ),
    "fra": Language(
        "French", "fr", "fr", "fr",
        fleurs="fr_fr",
        fillers="le la les l un une des de du d au aux et ou en à dans sur par pour avec est c ce il",
        alike="monsieur|m madame|mme docteur|dr saint|st premier|1er pourcent|%",
        respell=r"^est?$>é ^et$>é aient$>é (?<=\w\w)(ées?|és|er|ez|ai[st]?|ets?)$>é (?<=\w)[sx]$> "
        r"(?<=\w\w)[dt]$> (?<=\w\w)e$> e?au>o ph>f (?<![cs])h> qu?>k ç>s c(?=[eiyéè])>s c(?!h)>k y>i "
        r"[ae][nm](?![aeiouénm])>an [ae]i>é",
        asks=r"(?<!^(l'|le |la )?\w{5,} )\bqui\b|\b(que|qu|quoi|quel(le)?s?|quand|o[uù]|comment|combien)\b"
        r"|\b(pourquoi|l[ae]s?quel(le)?s?)\b|-(t-)?(ils?|elles?|on|ce)\b",
    ),
    "jpn": Language(
        "Japanese", "ja", "ja", "ja", "Jpan", "character",
        reading="kana",
        fleurs="ja_jp",
        fillers="です 年",
        alike="わたし|私 にほん|日本 なん|何|なに",
        respell="ー> (?<=[おこそとのほもよろごぞどぼょゅくすつ])う> ヴ>ブ ヲ>オ",
        style="Polite form (です・ます), foreign names in katakana.",
        asks="何|誰|だれ|いつ|どこ|どの|どれ|どちら|どっち|どう|どんな|なに|なん|なぜ|いく[つら]|[かは]。?$",
    ),
    "kor": Language(
        "Korean", "ko", "ko", "ko", "Kore", "character",
        fleurs="ko_kr",
        fillers="입니다 년",
        style="Polite form, foreign names in Hangul.",
        asks=r"([까요가냐니지죠야나은는]|누구|언제|어디|무엇|얼마)[\s.\"']*$",
        unfinished="누[구가굴]|언제|어[디느떤떻]|무[엇슨]|뭐|몇|얼마|왜|며칠|[한된을를의에이]$",
    ),
    "rus": Language(
        "Russian", "ru", "ru", "ru", "Cyrillic",
        fleurs="ru_ru",
        fillers="и или в во на с со к о об от из по за для у это г год года году",
        respell="[ьъ]> о>а [еёэыяй]>и б$>п в$>ф г$>к д$>т з$>с ж$>ш",
        style="Personal names in Cyrillic, given name first.",
        asks=r"\b(кто|кого|кому|кем|ком|что|чего|чему|ч[её]м|чей|чь\w+|когда|где|куда|откуда|как\w*"
        r"|скольк\w+|насколько|почему|зачем|ли)\b|^(\w\w? )?котор",
    ),
    "spa": Language(
        "Spanish", "es", "es", "es",
        fleurs="es_419",
        fillers="el la los las un una unos unas de del al y o en a por para con es",
        respell="(?<!c)h> v>b ll>i y>i z>s c(?=[eiéí])>s qu>k c(?!h)>k g(?=[eiéí])>j",
        asks=r"\b(qui[eé]n(es)?|qué|cu[aá]l(es)?|cu[aá]ndo|a?d[oó]nde|c[oó]mo|cu[aá]n(t[oa]s?)?)\b"
        r"|(^|\b(a|en|de|con|por|para|desde|hasta|sobre) )que\b",
    ),
    "yue": Language(
        "Cantonese", "yue-Hant-HK", "yue", "zh_hk", "Hant", "character",
        reading="jyutping",
        fleurs="yue_hant_hk",
        fillers="年",
        kin="zh",
        # Whisper writes Cantonese as standard Chinese.
        alike="嘅|的 喺|在 佢|他|她|它 哋|們 唔|不 係|是 嗰|那 呢|這 咗|了|左 冇|沒有|沒|無 啲|些 搵|找 "
        "而家|現在|依家 畀|俾|給 嘢|東西 睇|看 食|吃 飲|喝 講|說 仲|還 嚟|來 咁|這麼|那麼|噉|這樣 "
        "係咪|是不是 乜嘢|什麼|甚麼|咩|乜 邊個|誰|哪個 邊度|哪裡|哪裏 邊|哪 幾時|什麼時候 幾多|多少 "
        "點樣|怎樣|怎麼 點解|為什麼|爲什麼 同|和 入面|裡面|裏面 架|㗎 啦|喇",
        style="Cantonese as it is spoken in Hong Kong (係, 嘅, 邊個, 乜嘢), in Traditional characters. "
        "Not standard written Chinese.",
        asks="什麼|甚麼|乜|咩|誰|邊|哪|那[個一裡裏]|何|幾|多[少大長久高遠深重寬快老]|點|怎|嗎|呢|是否|係咪|定係|有冇"
        "|[是係為叫]$",
    ),
}  # fmt: skip


def language_code(name: str, languages: Mapping[str, Language]) -> str:
    """Our code for a language as people write it: "fra", "FR", "fr-CA" or "French"."""
    spelt = name.strip().lower().replace("-", "_")
    # "zh-TW" is not a region's variety of what we call Mandarin: it has another script.
    for wanted in filter(None, (spelt, "" if spelt.startswith("zh") else spelt.split("_")[0])):
        for code, each in languages.items():
            if wanted in (
                code,
                each.whisper,
                each.mkqa,
                each.tag.lower().replace("-", "_"),
                each.name.lower(),
            ):
                return code
    raise ValueError(f'"{name}" is not a known language ({", ".join(languages)})')
