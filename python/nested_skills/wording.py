"""Small pieces of English."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: list[str], limit: int) -> str:
    return ", ".join(names[:limit] + ["…"] * (len(names) > limit))
