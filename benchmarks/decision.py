"""The README's decision: `choose` on three sizes of SmolLM2 under llama.cpp. Run `make decision`.

Each model is priced by the time that it takes for a token. The run is kept beside the servers, so
a second command sends nothing, and makes the picture `docs/report.png` again.
"""

import re
import shutil
import subprocess
from contextlib import ExitStack, chdir
from pathlib import Path

import yaml
from playwright.sync_api import sync_playwright

import needlework
from benchmarks.measure import NEEDLEWORK
from benchmarks.page import QUIET
from tests.real.servers import FOLDER, fetched, llama_cpp, ollama

USD_AN_HOUR = 0.10  # for the machine
_ROOT = Path(__file__).parents[1]
_TASK = _ROOT / "examples" / "small_models.yaml"
_PORTS = {"SmolLM2-135M": 8135, "SmolLM2-360M": 8136, "SmolLM2-1.7B": 8137}
# Ollama's conversion does not name the pre-tokenizer.
_FLAGS = "-c 4096 -np 1 -fa on --metrics --override-kv tokenizer.ggml.pre=str:smollm"
_OPTIONS = {"params": {"temperature": 0, "max_tokens": 48}, "concurrency": 1}
_WIDTH = 980


def _quantized(name: str) -> Path:
    gguf = FOLDER / f"{name}-Q8_0.gguf"
    if not gguf.exists():
        with ollama(f"HuggingFaceTB/{name}-Instruct", name):
            program = FOLDER / "llama.cpp/bin/llama-quantize"
            command: list[str | Path] = [program, FOLDER / f"{name}.gguf", gguf, "Q8_0"]
            subprocess.run(command, check=True, capture_output=True)
    return gguf


def _priced(name: str, port: int) -> dict[str, object]:
    """Its entry in a config. The server times two cases from another seed."""
    model, address = f"openai/{name}", f"http://127.0.0.1:{port}"
    cases = {"lengths": "500,1k", "depths": 50, "samples": 1, "seed": 99, "out": f"timing-{name}"}
    needlework.run("grid", model, api_base=f"{address}/v1", fresh=True, **cases | _OPTIONS)
    totals = dict(re.findall(r"^llamacpp:(\w+)_total (\S+)", fetched(f"{address}/metrics"), re.M))
    seconds_a_token = (
        float(totals["prompt_seconds"]) / float(totals["prompt_tokens"]),
        float(totals["tokens_predicted_seconds"]) / float(totals["tokens_predicted"]),
    )
    price = [round(1e6 * each * USD_AN_HOUR / 3600, 3) for each in seconds_a_token]
    return {"model": model, "api_base": f"{address}/v1", "price": price}


def _photograph(report: Path) -> None:
    with sync_playwright() as playwright:
        found = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=found, args=QUIET)
        page = browser.new_page(
            viewport={"width": _WIDTH, "height": 1200}, device_scale_factor=1.5, offline=True
        )
        page.goto(report.as_uri())
        table = page.locator(".choices").bounding_box()
        assert table
        page.screenshot(
            path=_ROOT / "docs" / "report.png",
            clip={"x": 0, "y": 0, "width": _WIDTH, "height": table["y"] + table["height"] + 14},
        )


def main() -> None:
    (folder := FOLDER / "decision").mkdir(exist_ok=True)
    with chdir(folder), ExitStack() as servers:
        for name, port in _PORTS.items():
            servers.enter_context(llama_cpp(_quantized(name), port, _FLAGS))
        if not (config := Path("models.yaml")).exists():
            solvers = {name: _priced(name, port) for name, port in _PORTS.items()}
            config.write_text(yaml.safe_dump(_OPTIONS | {"solvers": solvers}, sort_keys=False))
        print(config.read_text(), flush=True)
        shutil.copy(_TASK, _TASK.name)
        subprocess.run([NEEDLEWORK, "choose", _TASK.name, "--config", config], check=False)
    _photograph(folder / "runs" / _TASK.stem / "report.html")


if __name__ == "__main__":
    main()
