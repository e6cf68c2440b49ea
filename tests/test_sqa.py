"""LLM-SQA, at a size of a few thousand weights."""

import json
import shutil

import pytest
import safetensors.torch
import torch
import transformers

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.evaluating import Evaluation, evaluate
from ccfqa.languages import LANGUAGES
from ccfqa.records import Wording
from ccfqa.settings import Architecture
from ccfqa.sqa import fit, fleurs, layout, loading, prompts, training
from ccfqa.sqa.model import IGNORED
from tests.builders import cli
from tests.tiny_models import small


def trained(folder):
    trainer = fit.trainer_for(folder, 2)
    fit.fit(trainer, folder)
    return trainer


def weights(folder):
    return safetensors.torch.load_file(folder / layout.WEIGHTS)


def test_the_plan_matches_the_papers_table_3_with_no_network(tmp_path):
    run = cli("sqa", "plan", "--json", cwd=tmp_path, env={"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)})
    table_3 = {"encoder": 635e6, "adapter": 80.5e6, "lora": 8.9e6, "llm": 9.2e9}
    assert json.loads(run.stdout)["parameters"] == pytest.approx(table_3, rel=0.01)


def test_no_stage_has_a_question_of_the_test_split_or_a_paraphrase_of_one(tmp_path, models):
    stages = {
        each.name: (each / layout.EXAMPLES).read_text() for each in training.prepare(small(tmp_path, models))
    }
    assert {name: text.count("\n") for name, text in stages.items()} == {
        "recognition": 6, "translation": 6, "answering": 4, "few-shot": 2 * 3 + 4,
    }  # fmt: skip
    assert "sistine" not in "".join(stages.values()).lower()
    assert '"<|eng|><|fra|>","one 0<|eng|><|fra|>un 0"' in stages["translation"]


def test_the_answer_comes_by_way_of_english_whatever_the_text_holds():
    example = prompts.answering("clip", Wording("Where is <|qa|> Big Ben?", "London"), "fra", "Londres")
    assert example.prompt == "<|qa|><|fra|>"
    assert prompts.parse(example.target) == ("Where is < |qa|> Big Ben?", "London", "Londres")


def test_the_loss_is_on_the_target_only(tmp_path, models):
    shape = layout.located(small(tmp_path, models).settings.sqa, tmp_path)
    processor = loading.Processor(shape, loading.untrained(shape))
    batch = processor.batch(
        [prompts.recognition(str(tmp_path / "0.wav"), "eng", text) for text in ("a", "b<end>c")]
    )
    said = [
        processor.tokenizer.convert_ids_to_tokens(row[row != IGNORED].tolist()) for row in batch["labels"]
    ]
    assert said == [["a", "<end>"], [*"b<end>c", "<end>"]]


def test_frozen_weights_stay_frozen_and_a_checkpoint_has_the_trained_ones_only(tmp_path, models):
    stages = training.prepare(small(tmp_path, models))
    for folder, parts in zip(stages, [{"adapter"}, {"adapter", "lora"}], strict=False):
        trainer = fit.trainer_for(folder, 2)
        before = {name: weight.clone() for name, weight in trainer.model.named_parameters()}
        fit.fit(trainer, folder)
        changed = {
            name for name, weight in trainer.model.named_parameters() if not weight.equal(before[name])
        }
        assert {"lora" if "lora_" in name else name.split(".")[0] for name in weights(folder)} == parts
        # Softmax cancels a key's bias, so that has no gradient but by rounding.
        assert (
            {name for name in weights(folder) if "key.bias" not in name} <= changed <= weights(folder).keys()
        )
        assert not (folder / layout.STEPS).exists()
    assert all(before[name].equal(weight) for name, weight in weights(stages[0]).items())


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, models):
    first, second, *_ = training.prepare(small(tmp_path, models))
    trained(first)
    broken = shutil.copytree(second, second.with_name("broken"))
    trained(second)

    class Dies(transformers.TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            assert state.global_step < 5, "killed"

    dying = fit.trainer_for(broken, 2)
    dying.add_callback(Dies())
    with pytest.raises(AssertionError, match="killed"):
        fit.fit(dying, broken)
    (broken / "steps/checkpoint-6").mkdir()  # As a kill in the middle of saving leaves it.
    resumed, steps = fit.trainer_for(broken, 2), []
    resumed.model.register_forward_hook(lambda *_: steps.append(1))
    fit.fit(resumed, broken)
    assert (
        len(steps) == 2 and (broken / layout.WEIGHTS).read_bytes() == (second / layout.WEIGHTS).read_bytes()
    )


def test_two_processes_share_the_examples_and_train_one_model(tmp_path, models, caplog):
    caplog.set_level("INFO", "ccfqa")
    workspace = small(tmp_path, models, processes=2, batch=1)
    first, *_ = training.prepare(workspace)
    start = {
        name: weight.clone()
        for name, weight in loading.pretrained(layout.read_recipe(first).architecture, False)
        .state_dict()
        .items()
    }
    training.train_stage(workspace, first)
    # One process alone would take 12 steps over its 6 examples.
    assert "step 6 of 6" in caplog.text and weights(first).keys() == start.keys()


def test_trained_work_is_not_overwritten_by_other_settings_and_a_failed_stage_says_why(tmp_path, models):
    first, second, *_ = training.prepare(small(tmp_path, models))
    trained(first)
    with pytest.raises(CcfqaError, match="something else for “learning_rate”"):
        training.prepare(small(tmp_path, models, learning_rate=0.5))
    workspace = small(tmp_path, models, clips=2)
    training.prepare(workspace)
    (tmp_path / "3.wav").unlink()
    with pytest.raises(CcfqaError, match=r"3\.wav does not exist"):
        training.train_stage(workspace, second)


def test_a_run_goes_on_in_a_moved_workspace_with_a_smaller_batch(tmp_path, models):
    inside = {name: str(shutil.copytree(path, tmp_path / "old" / name).name) for name, path in models.items()}
    trained(training.prepare(small(tmp_path / "old", inside))[0])
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert trained(training.prepare(small(moved, inside, batch=1))[1]).state.global_step == 12


def test_a_checkpoint_answers_a_clip_and_is_a_model_for_eval(tmp_path, models):
    workspace = small(tmp_path, models)
    for folder in training.prepare(workspace):
        trained(folder)
    run = cli("sqa", "ask", "0.wav", "--answer-in", "French", "--json", cwd=tmp_path)
    job = Evaluation(model="data/sqa")
    path, tally = evaluate(job, tmp_path, tmp_path, workspace.settings, {}.get, lambda _: None)
    (french,) = [each for each in map(json.loads, path.open()) if each["tgt_lang"] == "fra"]
    assert (
        tally.answered == 3 and french["src_audio"] and french["lang_a"] == json.loads(run.stdout)["answer"]
    )


@pytest.mark.parametrize("kind", ["GPT2Config", "Gemma2Config", "GPTNeoXConfig"])
def test_other_llms_get_lora_and_a_gradient(tmp_path, models, kind):
    sizes = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 4}
    getattr(transformers, kind)(**sizes).save_pretrained(tmp_path)
    model = loading.untrained(
        Architecture(encoder=models["encoder"], llm=str(tmp_path), window=1, layers=1), "cpu"
    )
    tokens = torch.tensor([[1, 2, 3, 4]])
    with torch.autocast("cpu", torch.bfloat16, enabled=loading.dtype() == torch.bfloat16):
        model(torch.randn(1, 80, 100), tokens, tokens.where(tokens > 2, IGNORED))["loss"].backward()
    assert model.counts()["lora"] and model.adapter.queries.grad.abs().sum() > 0


def test_fleurs_gives_each_clip_its_sentence_in_the_other_languages(tmp_path):
    for code, text in [("en_us", '"Hi," she said.'), ("fr_fr", "Salut."), ("de_de", "Hallo.")]:
        (tmp_path / f"data/{code}/audio/train").mkdir(parents=True)
        (tmp_path / f"data/{code}/train.tsv").write_text(f"7\t{code}.wav\t{text}\thi\th i |\t16000\tMALE\n")
    with pytest.raises(Wanting, match=r"Unpack train\.tar\.gz"):
        fleurs.read(tmp_path, LANGUAGES)
    for code in ("en_us", "fr_fr"):
        (tmp_path / f"data/{code}/audio/train/{code}.wav").touch()
    english, french = fleurs.read(tmp_path, LANGUAGES)
    assert (english.translations["fra"], french.translations["eng"]) == ("Salut.", '"Hi," she said.')
