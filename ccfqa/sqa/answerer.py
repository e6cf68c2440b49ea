"""A trained checkpoint, answering clips."""

from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
from transformers import GenerationConfig

from ccfqa.errors import CcfqaError
from ccfqa.evaluation.questions import Question
from ccfqa.sqa import layout, loading, prompts

MOST_TOKENS = 200


class LlmSqa:
    modalities = ("speech",)

    def __init__(self, folder: Path) -> None:
        folder = layout.checkpoint(folder)
        recipe = layout.read_recipe(folder)
        if recipe.stage in layout.STAGES[:2]:
            raise CcfqaError(f"{folder} has not learnt to answer yet. `ccfqa sqa train` goes on from it.")
        architecture = layout.located(recipe.architecture, folder)
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._model = loading.pretrained(architecture, lora=True)
        self._model.load_state_dict(safetensors.torch.load_file(folder / layout.WEIGHTS))
        self._model.to(self._device).eval()
        self._processor = loading.Processor(architecture, self._model)
        # Greedy, whatever the LLM's own configuration prefers.
        end = self._processor.end
        self._model.llm.generation_config = GenerationConfig(
            max_new_tokens=MOST_TOKENS, eos_token_id=end, pad_token_id=end
        )

    @torch.inference_mode()
    def reply(self, clips: Sequence[Path], answer_in: str) -> list[prompts.Reply]:
        tokens = torch.tensor([self._processor.prompt(prompts.asking(answer_in))] * len(clips))
        features = self._processor.features(clips)
        with torch.autocast(self._device, torch.bfloat16, enabled=loading.dtype() == torch.bfloat16):
            embedded = self._model.embed(features.to(self._device), tokens.to(self._device))
            mask = embedded.new_ones(embedded.shape[:2], dtype=torch.long)
            written = self._model.llm.generate(inputs_embeds=embedded, attention_mask=mask)
        return list(
            map(prompts.parse, self._processor.tokenizer.batch_decode(written, skip_special_tokens=True))
        )

    def answer(self, questions: Sequence[Question]) -> list[str]:
        answers: dict[Question, str] = {}
        for lang in {question.tgt_lang for question in questions}:
            alike = [question for question in questions if question.tgt_lang == lang]
            replies = self.reply([question.audio for question in alike if question.audio], lang)
            answers.update(zip(alike, (reply.answer for reply in replies), strict=True))
        return [answers[question] for question in questions]
