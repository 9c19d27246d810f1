"""Inside the kernel: keep the pictures and other rich output that a cell shows."""

import base64
from typing import Any

import matplotlib.pyplot as plt

from courseware.sandbox.shell import as_png

MAX_PICTURES = 10  # and as many other rich outputs
MAX_PICTURE_BYTES = 2 * 2**20
MAX_RICH_CHARACTERS = 200_000
PICTURES = ("image/png", "image/jpeg")
RICH = ("text/html", "text/markdown", "text/latex")


class Displays:
    def __init__(self) -> None:
        self.pictures: list[str] = []  # in base64
        self.rich: list[tuple[str, str]] = []
        self.draws = False

    def show_figures(self) -> None:
        try:
            for number in plt.get_fignums() if self.draws else []:
                if len(self.pictures) < MAX_PICTURES:
                    self.publish({"image/png": as_png(plt.figure(number))})
        finally:
            plt.close("all")

    def publish(self, data: dict[str, Any], *arguments: Any, **keywords: Any) -> None:
        picture = next(filter(None, map(data.get, PICTURES)), None)
        plain, kind = str(data.get("text/plain", "<")), next(filter(data.get, RICH), None)
        if picture and len(picture) > MAX_PICTURE_BYTES:
            print("[A picture was too large to keep.]")
        elif picture:
            text = picture if isinstance(picture, str) else base64.b64encode(picture).decode()
            self.pictures = [*self.pictures, text][:MAX_PICTURES]
        elif kind and plain.startswith("<"):  # its plain text would only name the object
            self.rich = [*self.rich, (kind, str(data[kind])[:MAX_RICH_CHARACTERS])][:MAX_PICTURES]
        else:
            print(data.get("text/plain", ""))
