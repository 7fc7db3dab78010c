"""Users' names, made fit for a label."""

LONGEST_NAME = 160


def shorten(text: object, limit: int = LONGEST_NAME) -> str:
    """Cut out the middle, since names and paths differ at either end."""
    whole, half = str(text), (limit - 1) // 2
    return whole if len(whole) <= limit else f"{whole[:half]}…{whole[-half:]}"


def literal(text: object, limit: int = 40) -> str:
    """For matplotlib, which takes what stands between two dollar signs for mathematics."""
    return shorten(text, limit).encode(errors="replace").decode().replace("$", r"\$")
