"""Text from a file or a path, made safe for a terminal, a log or a prompt."""

# Control characters but tab and newline; what XML forbids; and the overrides that reorder what a reader sees.
_REMOVED = [*range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), 0xFFFE, 0xFFFF]
_WITHOUT_CONTROLS = dict.fromkeys(_REMOVED)


def printable(text: str) -> str:
    """The text without control characters, and with `?` for bytes of a file name that are not UTF-8."""
    if text.isprintable():
        return text
    return text.translate(_WITHOUT_CONTROLS).encode(errors="replace").decode()


def one_line(text: str) -> str:
    """The printable text with its lines joined by spaces."""
    if text.isprintable():
        return text
    return " ".join(filter(None, (line.strip() for line in printable(text).replace("\t", " ").splitlines())))


def size(text: str) -> int:
    """The bytes that the text takes in UTF-8."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
