"""Writes a model from the hub as GGUF, once, into the hub's cache, and prints its path.

By default it is SmolLM2-135M-Instruct, which is far too small to judge and proves the protocol.
"""

import json
import os
import subprocess
import sys
from itertools import chain
from pathlib import Path

import huggingface_hub as hub

#: llama.cpp's names for each model's architecture, its way to split text, and its quantization.
MODELS = {
    "SmolLM2-135M-Instruct": ("llama", "smollm", "Q8_0"),
    "SmolLM3-3B": ("smollm3", "llama-bpe", "Q4_K_M"),
}


def write(folder, path, architecture, splitting):
    import gguf

    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    out = gguf.GGUFWriter(path, architecture, use_temp_file=True)
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])

    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    kinds = dict.fromkeys(vocabulary.values(), gguf.TokenType.NORMAL)
    for token in tokenizer["added_tokens"]:
        vocabulary[token["content"]] = token["id"]
        kinds[token["id"]] = gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"]
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(splitting)
    out.add_token_list(sorted(vocabulary, key=vocabulary.get))
    out.add_token_types([kinds[id] for id in range(len(vocabulary))])
    out.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(chat.get("chat_template") or (folder / "chat_template.jinja").read_text())

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors(folder, config["hidden_size"] // config["num_attention_heads"]):
        kind = gguf.GGMLQuantizationType["F32" if weights.ndim == 1 else "F16"]
        name = names.get_name(name, try_suffixes=[".weight"])
        out.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def tensors(folder, head_size):
    import numpy as np
    import safetensors

    files = (safetensors.deserialize(file.read_bytes()) for file in folder.glob("*.safetensors"))
    for name, tensor in chain.from_iterable(files):
        # A bfloat16 is the upper half of a float32.
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        weights = bits.view(np.float32).reshape(tensor["shape"])
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbouring rows of a head; transformers, its two halves.
            halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        yield name, weights


def converted(name):
    architecture, splitting, quantization = MODELS[name]
    model = hub.cached_assets_path("pytest-dog") / f"{name}-{quantization}.gguf"
    if not model.exists():
        wanted = ["config.json", "tokenizer*.json", "*.jinja", "*.safetensors"]
        folder = Path(hub.snapshot_download(f"HuggingFaceTB/{name}", allow_patterns=wanted))
        whole, draft = (model.with_suffix(f".{os.getpid()}.{end}") for end in ("whole", "draft"))
        write(folder, whole, architecture, splitting)
        subprocess.run(
            ["llama-quantize", whole, draft, quantization], check=True, stdout=sys.stderr
        )
        whole.unlink()
        draft.replace(model)
    return model


if __name__ == "__main__":
    print(converted(sys.argv[1] if sys.argv[1:] else "SmolLM2-135M-Instruct"))
