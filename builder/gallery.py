"""`python -m builder.gallery > docs/gallery.md`: one short sample of each shape."""

import importlib

from builder import shapes
from builder.draw import Draw

_HEAD = """# Gallery

One small sample of each shape: the planted sentences in order, without the filler between them.
Made by `python -m builder.gallery > docs/gallery.md`.
"""


def gallery() -> str:
    return "\n".join([_HEAD, *(_sample(name) for name in shapes.NAMES if shapes.shape(name).solve)])


def _sample(name: str) -> str:
    shape = shapes.shape(name)
    settings = {
        key: setting["minimum"] + 1 if "minimum" in setting else setting["default"]
        for key, setting in shape.settings.items()
    }
    plot = shape.plot(Draw(f"gallery/{name}", 0, variant=shape.variants[0]), **settings)
    summary = str(importlib.import_module(shape.plot.__module__).__doc__).splitlines()[0]
    planted = "\n".join(needle.text for needle in sorted(plot.needles, key=lambda n: n.depth))
    return (
        f"## {name}\n\n{summary}\n\n"
        f"Settings: `{', '.join(f'{key}={value}' for key, value in settings.items())}`\n\n"
        f"```text\n{planted}\n```\n\n> {plot.question}\n\nAnswer: `{plot.expected()['answer']}`\n"
    )


if __name__ == "__main__":
    print(gallery(), end="")
