"""Models of a few thousand random weights, and a workspace that trains LLM-SQA from them."""

from ccfqa.sqa import layout
from tests.builders import configure, program, row, utterance, wav, write_lines

TESTED = "Who painted the ceiling of the Sistine Chapel?"


def save(folder):
    import tokenizers
    import transformers

    sizes = {
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_attention_heads": 1,
        "decoder_attention_heads": 1,
    }
    whisper = transformers.WhisperConfig(d_model=16, encoder_ffn_dim=16, decoder_ffn_dim=16, **sizes)
    transformers.WhisperModel(whisper).save_pretrained(folder / "whisper")
    letters = ["<end>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    bytewise = tokenizers.Tokenizer(tokenizers.models.BPE({each: at for at, each in enumerate(letters)}, []))
    bytewise.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = tokenizers.decoders.ByteLevel()
    transformers.PreTrainedTokenizerFast(tokenizer_object=bytewise, eos_token="<end>").save_pretrained(
        folder / "llm"
    )
    llm = transformers.LlamaConfig(
        vocab_size=len(letters),
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=1,
    )
    transformers.LlamaForCausalLM(llm).save_pretrained(folder / "llm")
    return {"encoder": str(folder / "whisper"), "llm": str(folder / "llm")}


def small(root, models, services=None, **sqa):
    program("espeak-ng")
    if not (root / "speech.jsonl").exists():
        for n in range(6):
            (root / f"{n}.wav").write_bytes(wav(utterance()))
        lines = [
            {"audio": f"{n}.wav", "lang": "eng", "text": f"one {n}", "translations": {"fra": f"un {n}"}}
            for n in range(6)
        ]
        write_lines(
            root / "speech.jsonl", [*lines, {"audio": "0.wav", "lang": "eng", "text": TESTED.upper()}]
        )
        asked = [
            ("Which river runs through Cairo?", "Nile"),
            (TESTED.lower(), "X"),
            ("Who painted the Sistine Chapel's ceiling?", "Michelangelo"),
        ]
        (root / "questions.csv").write_text("question,answer\n" + "".join(f"{q},{a}\n" for q, a in asked))
        items = [
            row(n, question=TESTED if n < 2 else None, answer="Michelangelo" if n < 2 else None)
            for n in range(5)
        ]
        items = [each | {"fra": each["fra"] | {"audio": f"{n}.wav"}} for n, each in enumerate(items)]
        write_lines(root / "test.jsonl", items[:1])
        write_lines(root / "valid.jsonl", items[1:])
    shape = {"window": 4, "queries": 2, "width": 64, "layers": 1, "hidden": 8, "lora_rank": 2}
    data = {"speech": ["speech.jsonl"], "questions": "questions.csv", "release": ".", "clips": 4, "shots": 2}
    schedule = {"batch": 2, "learning_rate": 0.01, "epochs": dict.fromkeys(layout.STAGES, 2), "save_steps": 2}
    return configure(root, services=services or {}, sqa=models | shape | data | schedule | sqa)
