"""Text for people to read: names that came from users, and amounts."""


def printable(text: str) -> str:
    """The text on one line, with control and invisible characters spelled as in Python."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def label(name: str, max_length: int = 60) -> str:
    """A name, printable and cut in the middle if it is too long."""
    if len(name) > max_length:
        kept = (max_length - 3) // 2
        name = f"{name[:kept]}...{name[-kept:]}"
    return printable(name)


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_bytes(count: int) -> str:
    for unit, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return count_of(count, "byte")


def format_seconds(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.2f} {unit}"
    return f"{seconds * 1e6:.2f} us"
