"""Fetches a small Llama-shaped model from Hugging Face and writes it as GGUF for llama.cpp.

`make test-llama` runs this as `to_gguf.py MODEL OUTPUT`, in an environment of its own. It covers
what SmolLM2 needs and no more, which spares the PyTorch that llama.cpp's own converter requires.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import snapshot_download

FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


def add_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_vocabulary(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)


def add_weights(writer: gguf.GGUFWriter, source: Path, config: dict) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    tensors = safetensors.deserialize((source / "model.safetensors").read_bytes())
    for name, tensor in sorted(tensors):
        if tensor["dtype"] != "BF16":
            sys.exit(f"{name} is {tensor['dtype']}, and only BF16 can be converted")
        # NumPy has no bfloat16, which is the upper half of a float32.
        bits = np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16
        weights = bits.view(np.float32).reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Rotary positions pair the two halves of a head there, and neighbouring rows here.
            halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(
            names.get_name(name, try_suffixes=[".weight"]),
            weights.astype(np.float16) if weights.ndim > 1 else weights,
        )


def convert(model: str, output: Path) -> None:
    source = Path(snapshot_download(model, allow_patterns=FILES, local_dir=output.parent / model))
    config = json.loads((source / "config.json").read_bytes())
    partial = output.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    add_shape(writer, config)
    add_vocabulary(writer, source)
    add_weights(writer, source, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(output)


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
