"""`openai-whisper`'s model, loaded from the hub's weights."""

from pathlib import Path

import safetensors.torch
import torch
from whisper.model import AudioEncoder, ModelDimensions, TextDecoder, Whisper

from ccfqa.speech import weights

# The hub's names for the weights, and openai-whisper's.
RENAMED = {
    "model.": "", "layers": "blocks", "fc1": "mlp.0", "fc2": "mlp.2", "final_layer_norm": "mlp_ln",
    "self_attn_layer_norm": "attn_ln", "encoder_attn_layer_norm": "cross_attn_ln", "self_attn": "attn",
    "encoder_attn": "cross_attn", "q_proj": "query", "k_proj": "key", "v_proj": "value", "out_proj": "out",
    "encoder.layer_norm": "encoder.ln_post", "decoder.layer_norm": "decoder.ln",
    "embed_tokens": "token_embedding", "embed_positions.weight": "positional_embedding",
}  # fmt: skip


def load(model: str, root: Path) -> Whisper:
    config = weights.config(model, root)
    dimensions = ModelDimensions(
        n_mels=config["num_mel_bins"],
        n_audio_ctx=config["max_source_positions"],
        n_audio_state=config["d_model"],
        n_audio_head=config["encoder_attention_heads"],
        n_audio_layer=config["encoder_layers"],
        n_vocab=config["vocab_size"],
        n_text_ctx=config["max_target_positions"],
        n_text_state=config["d_model"],
        n_text_head=config["decoder_attention_heads"],
        n_text_layer=config["decoder_layers"],
    )
    state = {}
    for name, tensor in safetensors.torch.load_file(weights.fetch(model, "model.safetensors", root)).items():
        for theirs, ours in RENAMED.items():
            name = name.replace(theirs, ours)
        state[name] = tensor
    state.pop("proj_out.weight", None)
    # Built without weights, since filling 1.5 billion of them at random takes longer than loading.
    network = Whisper.__new__(Whisper)
    torch.nn.Module.__init__(network)
    network.dims = d = dimensions
    with torch.device("meta"):
        network.encoder = AudioEncoder(
            d.n_mels, d.n_audio_ctx, d.n_audio_state, d.n_audio_head, d.n_audio_layer
        )
        network.decoder = TextDecoder(d.n_vocab, d.n_text_ctx, d.n_text_state, d.n_text_head, d.n_text_layer)
    network.load_state_dict(state, assign=True)
    network.decoder.mask = torch.full((d.n_text_ctx, d.n_text_ctx), -torch.inf).triu(1)
    return network.eval().requires_grad_(False)
