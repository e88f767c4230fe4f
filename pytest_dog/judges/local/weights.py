"""A local judge's model: a file, or a file on the Hugging Face hub."""

import asyncio
import json
import os
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from pytest_dog.config.judges import HUB
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.verifiers.processes import child


async def model_file(gguf: str, environ: Mapping[str, str]) -> Path:
    if not gguf.startswith(HUB):
        if not Path(gguf).is_file():
            raise DogError(
                f"There is no model at {gguf}. Set the judge's gguf to a file, or to "
                f"{HUB}OWNER/REPOSITORY/FILE."
            )
        return Path(gguf).absolute()
    if find_spec("huggingface_hub") is None:
        raise DogError(
            f"Fetching {gguf} needs the `local` extra. Install pytest-dog again as "
            "'pytest-dog[local]', or set the judge's gguf to a file."
        )
    owner, repository, file = gguf.removeprefix(HUB).split("/", 2)
    # In a process of its own, so that Ctrl-C ends the download at once.
    async with child(
        *(sys.executable, "-P", "-m", __name__, f"{owner}/{repository}", file),
        env={**environ, "HF_HUB_DISABLE_TELEMETRY": "1"},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        # A terminal shows the download's progress.
        stderr=None if os.isatty(2) else asyncio.subprocess.DEVNULL,
    ) as process:
        output, _ = await process.communicate()
    said = json.loads(output.splitlines()[-1]) if output else "the download was stopped"
    if process.returncode:
        raise DogError(
            f"Cannot fetch {gguf} ({one_line(said, 300)}). Check the name and the network, or "
            "download it yourself and set the judge's gguf to the file."
        )
    return Path(said)


if __name__ == "__main__":
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(sys.argv[1], sys.argv[2])
        path = cached if isinstance(cached, str) else hf_hub_download(sys.argv[1], sys.argv[2])
        print(json.dumps(path))
    except Exception as error:  # The hub's client raises those of its HTTP library too.
        print(json.dumps(str(error.__cause__ or error).strip().partition("\n")[0]))
        sys.exit(1)
