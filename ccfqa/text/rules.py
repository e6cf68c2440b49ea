"""The cheap rules of selection. They run on every source row, so each is one quick search."""

import re
from collections.abc import Callable

from ccfqa.records import Candidate, Reason

MAX_QUESTION = 300
MAX_ANSWER = 100
_DENSER = {"cmn": 3.5, "yue": 3.5, "jpn": 2.0, "kor": 2.0}


def _english(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b")


def _chinese(*alternatives: str) -> re.Pattern[str]:
    """Every alternative starts with a literal character, which lets `re` skip ahead to it."""
    return re.compile("|".join(alternatives))


NOW = {
    "eng": _english(
        "(?:the|s) current(?! (?:in|of|is|flow\\w*|through|that)\\b)|^current|currently",
        "latest|newest|recent(?:ly)?|upcoming|nowadays|so far|to date|at present|all[- ]time",
        "right now|(?:is|are|s|do|does) .*\\b(?:now|today|tonight)(?=\\W*$)",
        "last time|being (?:played|held)",
        "(?:this|last|next) (?:year|season|month|week|night|weekend)s?",
        "(?:is|s|does|will) the (?:next|new)(?! (?:york|zealand|england|testament|deal|world|mexico))",
        "in the new(?! (?:york|zealand|england|testament|deal|world|mexico))|coming out|going to be",
        "(?:when|where|who) will|when(?:'s| is| was| did) .*\\blast(?! (?:supper|ice age|name))",
        "who won the last|when does .* (?:come out|air|open|start|return|come back)",
    ),
    "cmn": _chinese(
        "目前|现任|现行|当前[我中世全]|如今|现阶段|今年|去年|明年|最新|迄今|至今|最近[一几]|现在[我中世全]"
    ),
}
# What was true when the row was written, unless the question names a date.
UNDATED = {
    "eng": _english(
        "population|net worth|salary|price|prize money|toll|minimum wage|world record|record for",
        "who (?:owns|has|have|holds|leads|runs)(?! (?:the )?(?:power|authority|right)s?)",
        "(?:has|have|had|won|scored|with|sold|hit|made) (?:\\w+ )?(?:the )?most",
        "most (?:popular|common|expensive|populous|populated|followed|viewed|watched|visited|subscribed)",
        "(?:oldest|youngest|richest|tallest|heaviest|fastest) (?:\\w+ )?(?:person|man|woman|player|people)",
        "(?:tallest|highest|largest|biggest|longest) (?:\\w+ )?(?:building|tower|bridge|company|economy)",
        "(?:highest|best|top)[- ](?:paid|grossing|selling|scorer|scoring|rated)|leading (?:scorer|producer)",
        "largest (?:\\w+ )?(?:producer|exporter|importer)|career high|how old is|how much (?:does|do|is)",
        "how many .*\\b(?:has|have) .*\\b(?:won|been|made|scored|played|sold|had)",
        "how many (?:\\w+ ){0,3}(?:wins|titles|rings|championships|trophies|seasons|employees|stores)",
        "how many people (?:live|are)|where do(?:es)? the .* play",
        "who(?:'s| is| are) (?:the )?(?:\\w+ )?(?<!first )(?<!second )(?<!third )(?<!th )"
        "(?:president|minister|ceo|coach|manager|governor|mayor|quarterback|captain|chairman|owner|leader"
        "|senators?|speaker|chief|commissioner|head|host|champion|secretary (?:of|general))",
    ),
}
DATED = re.compile(r"\b(?:1\d|20)\d\d\b")
SENSITIVE = {
    "eng": _english(
        "porn\\w*|fuck\\w*|nigg\\w+|rap(?:ed|ist)|sex tape|(?:is|was) .* (?:gay|lesbian)",
        "home address|phone number|social security number of|kill (?:myself|yourself)",
    ),
    "cmn": _chinese("色情|强奸|身份证号|手机号|家庭住址|台独|藏独|港独|法轮功|习近平"),
}
LOCAL = {
    "eng": _english(
        "(?:age of consent|(?:drinking|voting|driving|retirement|legal) age|speed limit|is it (?:il)?legal"
        "|how old (?:do|must|should) you)(?!.*\\bin\\b)"
    ),
    "cmn": _chinese("我国|本国|我党|我军|我省|我市|我校"),
}
CONTEXT = {
    "eng": _english(
        "(?:the|this) (?:figure|diagram|table|passage|graph) (?:above|below|shown)|in (?:the )?fig(?:ure)?",
        "shown (?:in|above|below)|(?:previous|above|last) (?:question|problem|exercise)|according to the "
        "(?:text|passage|video|lecture|author)|in this (?:course|lecture|chapter|lesson|video|unit|passage)",
    ),
    "cmn": _chinese(
        "如图|[下]图|上图|图中|图示|图[0-9一二]|右图|左图|下表|上表|表中|上题|上一题|前题|如前|上述|如下|本题|该题",
        "本[节章课讲文周书]|课程中|课上|课堂上|课文|文中|视频中|教材|老师[讲说认提]|例[0-9]|材料[一二]|该患者|该病人",
    ),
}
OPTIONS = {
    "eng": _english(
        "(?:of|is|are) the following|following (?:\\w+ )?(?:is|are)",
        "of these|statements? is|(?:except|below)\\W*$",
    ),
    "cmn": _chinese(
        "下列|以下|下述|下面|选项|不属于|不包括|不包含|不是|不正确|错误的|正确的[是有说]|除外|无关的|不符合|哪些|哪项|哪一项"
    ),
}
YES_OR_NO = re.compile(r"(?i:yes|no|true|false)\.?|不?(?:对|是|正确|能|可以|会)|错误?|否|√|×")
FORMULA = re.compile(r"\$[^\d ]|[\\=^{}<>①②③∫∑√]|https?:|\w\(\);")
POINTS_AT_OPTIONS = re.compile(
    r"以上|上述|都[是不对正]|均[可不是对正]|两者|三者|(?i:(?:all|none|both) of|^both\b)"
)
A_SENTENCE = re.compile(r"[，。；]|、.*、")


def _search(patterns: dict[str, re.Pattern[str]], candidate: Candidate) -> bool:
    pattern = patterns.get(candidate.language)
    return bool(pattern and pattern.search(candidate.question.lower()))


def has_no_short_answer(candidate: Candidate) -> Reason | None:
    answer = candidate.answer
    too_long = len(answer) * _DENSER.get(candidate.language, 1) > MAX_ANSWER
    return (
        Reason.NO_SHORT_ANSWER
        if not answer or too_long or A_SENTENCE.search(answer, 0, len(answer) - 1)
        else None
    )


def can_be_guessed(candidate: Candidate) -> Reason | None:
    """A coin gets half of these right."""
    return Reason.YES_OR_NO if YES_OR_NO.fullmatch(candidate.answer) else None


def needs_its_options(candidate: Candidate) -> Reason | None:
    needs = _search(OPTIONS, candidate) or POINTS_AT_OPTIONS.search(candidate.answer)
    return Reason.NEEDS_OPTIONS if needs else None


def needs_context(candidate: Candidate) -> Reason | None:
    """A listener cannot see the figure, the lecture or the previous question."""
    return Reason.NEEDS_CONTEXT if _search(CONTEXT, candidate) else None


def cannot_be_read_aloud(candidate: Candidate) -> Reason | None:
    length = len(candidate.question) * _DENSER.get(candidate.language, 1)
    if length > MAX_QUESTION or FORMULA.search(candidate.question) or "$" in candidate.answer[-1:]:
        return Reason.NOT_SPEAKABLE
    return None


def says_too_little(candidate: Candidate) -> Reason | None:
    length = len(candidate.question.strip("_ ")) * _DENSER.get(candidate.language, 1)
    return Reason.AMBIGUOUS if length < 12 else None


def changes_with_time(candidate: Candidate) -> Reason | None:
    changes = _search(NOW, candidate) or _search(UNDATED, candidate)
    return Reason.TIME_DEPENDENT if changes and not DATED.search(candidate.question) else None


def is_sensitive(candidate: Candidate) -> Reason | None:
    return Reason.SENSITIVE if _search(SENSITIVE, candidate) else None


def depends_on_culture(candidate: Candidate) -> Reason | None:
    """A law with no country named, or "our country", means something else in each language."""
    return Reason.CULTURE_DEPENDENT if _search(LOCAL, candidate) else None


RULES: tuple[Callable[[Candidate], Reason | None], ...] = (
    can_be_guessed,
    needs_context,
    needs_its_options,
    has_no_short_answer,
    cannot_be_read_aloud,
    says_too_little,
    is_sensitive,
    changes_with_time,
    depends_on_culture,
)


def first_objection(candidate: Candidate) -> Reason | None:
    for rule in RULES:
        if reason := rule(candidate):
            return reason
    return None
