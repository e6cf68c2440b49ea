"""Greedy transcripts and teacher-forced likelihoods of a batch of clips."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from whisper.tokenizer import Tokenizer

from ccfqa.speech.network import Memory, Network

MAX_TOKENS = 440
DRAFT = 16


class Scored(NamedTuple):
    clip: int
    language: str
    text: str


class Decoder:
    def __init__(self, network: Network, tokenizer: Tokenizer) -> None:
        self._network, self._tokenizer = network, tokenizer
        self._suppressed = torch.tensor(tokenizer.non_speech_tokens, device=network.precision.device)

    def _prefix(self, language: str) -> list[int]:
        tokenizer = self._tokenizer
        return [
            tokenizer.sot,
            tokenizer.to_language_token(language),
            tokenizer.transcribe,
            tokenizer.no_timestamps,
        ]

    def tokens(self, text: str) -> list[int]:
        # Ordinary: a script that spells out a special token is still just text.
        return [*self._tokenizer.encoding.encode_ordinary(text)[: MAX_TOKENS - 1], self._tokenizer.eot]

    @torch.inference_mode()
    def transcribe(
        self, memory: Memory, languages: Sequence[str], scripts: Sequence[str], spare: int = 24
    ) -> list[str]:
        """Exactly what greedy decoding gives, in fewer passes.

        The script is no prompt, only a guess at the next tokens. One pass checks the whole guess, and a
        token is kept only if it is the model's own first choice after the tokens kept before it.
        """
        eot = self._tokenizer.eot
        guesses = [self.tokens(script) for script in scripts]
        heard: list[list[int]] = [[] for _ in scripts]
        # Enough for a sentence read twice; a longer transcript is a loop.
        limits = [min(MAX_TOKENS, 2 * len(guess) + spare) for guess in guesses]
        active = list(range(len(scripts)))
        while active:
            drafts = [
                _continuation(heard[n], guesses[n])[: min(DRAFT, limits[n] - len(heard[n]))] for n in active
            ]
            rows = [
                self._prefix(languages[n]) + heard[n] + draft for n, draft in zip(active, drafts, strict=True)
            ]
            starts = [len(row) - len(draft) - 1 for row, draft in zip(rows, drafts, strict=True)]
            logits = self._network.predict(memory, active, rows, starts)[:, : eot + 1]
            choices = logits.index_fill_(1, self._suppressed, -torch.inf).argmax(1).tolist()
            for n, draft in zip(active, drafts, strict=True):
                chosen, choices = choices[: len(draft) + 1], choices[len(draft) + 1 :]
                for choice, guess in zip(chosen, [*draft, None], strict=True):
                    heard[n].append(choice)
                    if choice != guess or choice == eot:
                        break
            active = [n for n in active if heard[n][-1] != eot and len(heard[n]) < limits[n]]
        return [self._tokenizer.encoding.decode([token for token in row if token != eot]) for row in heard]

    def score(self, memory: Memory, texts: Sequence[Scored]) -> dict[Scored, list[float]]:
        """The log probability of each token of each text, and of its end."""
        if not texts:
            return {}
        targets = [self.tokens(each.text) for each in texts]
        rows = [
            self._prefix(each.language) + target[:-1] for each, target in zip(texts, targets, strict=True)
        ]
        logits = self._network.predict(memory, [each.clip for each in texts], rows, [3] * len(rows))
        wanted = torch.tensor([token for target in targets for token in target], device=logits.device)
        scores = (logits.gather(1, wanted[:, None])[:, 0] - logits.logsumexp(1)).cpu()
        return {
            each: part.tolist()
            for each, part in zip(texts, scores.split(list(map(len, targets))), strict=True)
        }

    def languages(self, memory: Memory, count: int) -> list[dict[str, float]]:
        """For each clip, how likely each language is."""
        tokenizer = self._tokenizer
        logits = self._network.predict(memory, range(count), [[tokenizer.sot]] * count, [0] * count)
        chances = logits[:, list(tokenizer.all_language_tokens)].softmax(1).tolist()
        return [dict(zip(tokenizer.all_language_codes, row, strict=True)) for row in chances]


def _continuation(heard: list[int], script: list[int]) -> list[int]:
    """The script from where the transcript seems to have got to."""
    places = [at + 1 for at, token in enumerate(script) if heard and token == heard[-1]]
    return script[min(places, key=lambda at: abs(at - len(heard)), default=len(heard)) :]
