"""llama.cpp and Ollama on loopback, with a small model. `make test-real` installs and runs them."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.real import servers
from tests.real.servers import FOLDER, free_port, running

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

collect_ignore_glob = [] if "NEEDLEWORK_REAL" in os.environ else ["test_*.py"]


@pytest.fixture(scope="session")
def ollama():
    with servers.ollama(MODEL, "smol") as address:
        yield address


@pytest.fixture
def llama_cpp(ollama):
    """Starts a server with these flags, and gives its address."""
    with ExitStack() as started:

        def start(flags):
            port = free_port()
            address = f"http://127.0.0.1:{port}/v1"
            server = servers.llama_cpp(FOLDER / "smol.gguf", port, f"--threads 1 {flags}")
            start.processes[address] = started.enter_context(server)
            return address

        start.processes = {}
        yield start


@pytest.fixture
def proxy():
    """Starts the LiteLLM proxy on the text of a config, and gives its address."""
    with ExitStack() as started:

        def start(config):
            Path("proxy.yaml").write_text(config)
            port = free_port()
            command = [FOLDER / "proxy/bin/litellm", "--config", "proxy.yaml"]
            command += f"--host 127.0.0.1 --port {port}".split()
            offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_OFFLINE_MODE": "true"}
            ready_at = f"http://127.0.0.1:{port}/health/liveliness"
            started.enter_context(running(command, ready_at, os.environ | offline))
            return f"http://127.0.0.1:{port}/v1"

        yield start
