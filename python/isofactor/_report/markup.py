"""HTML in which every string is text unless `tag` made it."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from io import BytesIO

from PIL import Image

from ..plot._images import Pixels


class Html(str):
    """Markup that is safe to insert as it is."""


def join(*parts: str) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(part) for part in parts))


def tag(name: str, /, *children: str, **attributes: object) -> Html:
    """An element. The attribute ``class_`` becomes ``class``, and ``data_x`` becomes ``data-x``."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    closing = "" if name in ("img", "input") else f"</{name}>"
    return Html(f"<{name}{listed}>{join(*children)}{closing}")


def note(*text: str) -> Html:
    return tag("p", *text, class_="note")


def table(header: Iterable[str], rows: Iterable[Iterable[str]], **attributes: object) -> Html:
    head = tag("thead", tag("tr", *(tag("th", name) for name in header)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body, **attributes), class_="scroll")


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def data_url(pixels: Pixels, kind: str) -> str:
    options = {"quality": 88, "subsampling": 0} if kind == "jpeg" else {}
    Image.fromarray(pixels).save(file := BytesIO(), kind, **options)
    return file_url(file, kind)


def file_url(file: BytesIO, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(file.getvalue()).decode()}"
