"""Prints the path of a file from the Hugging Face hub, or why there is none.

It is a process of its own so that Ctrl-C ends a download at once.
"""

import json
import sys


def download(repository: str, file: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, file)
    return cached if isinstance(cached, str) else hf_hub_download(repository, file)


if __name__ == "__main__":
    try:
        print(json.dumps(download(*sys.argv[1:])))
    except Exception as error:  # The hub's client raises those of its HTTP library too.
        print(json.dumps(str(error.__cause__ or error).strip().partition("\n")[0]))
        sys.exit(1)
