"""Writes SmolLM2-135M-Instruct as GGUF, once, into the hub's cache, and prints its path.

The model is far too small to judge. It proves the protocol.
"""

import json
import os
from pathlib import Path

import huggingface_hub as hub

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def fetched(name):
    return Path(hub.hf_hub_download(REPOSITORY, name))


def write(path):
    import gguf

    config, tokenizer, chat = (
        json.loads(fetched(f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    out = gguf.GGUFWriter(path, "llama")
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])

    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(sorted(vocabulary, key=vocabulary.get))
    out.add_token_types([kinds[id in special] for id in range(len(vocabulary))])
    out.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors(config["hidden_size"] // config["num_attention_heads"]):
        kind = gguf.GGMLQuantizationType["F32" if weights.ndim == 1 else "Q8_0"]
        name = names.get_name(name, try_suffixes=[".weight"])
        out.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def tensors(head_size):
    import numpy as np
    import safetensors

    for name, tensor in safetensors.deserialize(fetched("model.safetensors").read_bytes()):
        # A bfloat16 is the upper half of a float32.
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        weights = bits.view(np.float32).reshape(tensor["shape"])
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbouring rows of a head; transformers, its two halves.
            halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        yield name, weights


if __name__ == "__main__":
    model = hub.cached_assets_path("pytest-dog") / "SmolLM2-135M-Instruct-Q8_0.gguf"
    if not model.exists():
        write(draft := model.with_suffix(f".{os.getpid()}"))
        draft.replace(model)
    print(model)
