"""Starts Ollama and llama.cpp on loopback, from the folder that the Makefile installs them in."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

FOLDER = Path(os.environ.get("NEEDLEWORK_REAL", ""))
_MODELFILE = '''FROM ./{weights}
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return int(taken.getsockname()[1])


def fetched(address: str) -> str:
    with build_opener(ProxyHandler({})).open(address, timeout=5) as response:
        return str(response.read().decode())


@contextmanager
def running(
    command: Sequence[str | Path], ready_at: str, environment: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    log = FOLDER / f"{Path(command[0]).name}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not _answers(ready_at):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start. See {log}.")
            time.sleep(0.2)
        yield process
    finally:
        process.terminate()
        process.wait(60)


@contextmanager
def ollama(model: str, name: str) -> Iterator[str]:
    """Its address. It has this model of the Hugging Face hub by the name, as does NAME.gguf.

    Where a request names no context length, it has one of 1,024 tokens.
    """
    program, host = FOLDER / "ollama/bin/ollama", f"127.0.0.1:{free_port()}"
    environment = os.environ | {
        "HOME": str(FOLDER),
        "OLLAMA_HOST": host,
        "OLLAMA_MODELS": str(FOLDER / f"{name}-ollama"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": "1024",
    }
    with running([program, "serve"], f"http://{host}", environment):
        if not (FOLDER / f"{name}.gguf").exists():
            from huggingface_hub import snapshot_download

            files, weights = ["*.json", "merges.txt", "model.safetensors"], f"{name}-weights"
            snapshot_download(model, local_dir=FOLDER / weights, allow_patterns=files)
            (FOLDER / "Modelfile").write_text(_MODELFILE.format(weights=weights))
            create: list[str | Path] = [program, "create", name, "-f", "Modelfile"]
            subprocess.run(create, cwd=FOLDER, env=environment, check=True, capture_output=True)
            # Ollama has converted the weights, and its largest file is what llama.cpp takes.
            blobs = (FOLDER / f"{name}-ollama/blobs").iterdir()
            shutil.copy(max(blobs, key=lambda blob: blob.stat().st_size), FOLDER / f"{name}.gguf")
        yield f"http://{host}"


@contextmanager
def llama_cpp(gguf: Path, port: int, flags: str) -> Iterator[subprocess.Popen[bytes]]:
    command: list[str | Path] = [FOLDER / "llama.cpp/bin/llama-server", "-m", gguf]
    command += f"--host 127.0.0.1 --port {port} --offline {flags}".split()
    with running(command, f"http://127.0.0.1:{port}/health") as process:
        yield process


def _answers(address: str) -> bool:
    with suppress(OSError):
        fetched(address)
        return True
    return False
