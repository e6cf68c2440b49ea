"""Whether a response is in the language asked for, as far as a few words can tell."""

from collections.abc import Collection, Mapping
from functools import cache

import regex

from ccfqa.languages import Language
from ccfqa.text.scripts import is_foreign

_WORD = regex.compile(r"\p{L}{2,}")
_UNIT = regex.compile(r"(?<=\d) ?°?[A-Za-z]{1,3}(?![A-Za-z])")
_NAME = regex.compile(r"^\p{Lu}\w*+(?:(?: \w{2,3})* \p{Lu}\w*+)+\W*$")
_LATIN = regex.compile(r"\p{Latin}")


class Tongues:
    def __init__(self, languages: Mapping[str, Language]) -> None:
        self._languages = languages
        self._fillers = {code: frozenset(each.fillers.split()) for code, each in languages.items()}
        self._theirs = {
            code: frozenset().union(*(self._fillers[other] for other in languages if other != code)) - own
            for code, own in self._fillers.items()
        }
        self._kind = cache(self._kind_of)

    def _kind_of(self, character: str, lang: str) -> str | None:
        language = self._languages[lang]
        if is_foreign(character, language):
            return "foreign"
        return (
            "own"
            if regex.match(language.letters, character)
            else "latin"
            if _LATIN.match(character)
            else None
        )

    def fits(self, response: str, reference: str, lang: str, translations: Collection[str]) -> bool | None:
        """None for a response with no letters. `translations` are the right answers in every language."""
        kinds = [self._kind(character, lang) for character in _UNIT.sub("", response) if character.isalpha()]
        if not kinds or lang not in self._languages:
            return None
        if (said := response.casefold().strip(" .。")) == reference.casefold():
            return True
        if said in translations or "foreign" in kinds:
            return False
        # A name may stay in Latin letters where the reference has them too.
        if kinds.count("latin") > 3 * kinds.count("own") and not _LATIN.search(reference):
            return False
        words = set(_WORD.findall(_NAME.sub("", response).casefold())) - set(
            _WORD.findall(reference.casefold())
        )
        return len(words & self._theirs[lang]) <= len(words & self._fillers[lang])
