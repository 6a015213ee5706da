"""What to say of a name that is not known."""

from collections.abc import Iterable
from difflib import get_close_matches


class TargetNameError(LookupError):
    """No built-in target has this name, or several do."""


def near_names(name: str, known: Iterable[str]) -> list[str]:
    by_lower_case = {choice.lower(): choice for choice in sorted(known)}
    return [by_lower_case[near] for near in get_close_matches(name[:80].lower(), by_lower_case)]


def unknown_name(what: str, name: str, known: Iterable[str]) -> str:
    choices = sorted(known)
    complaint = f"unknown {what} {name[:80]!r}"
    if near := near_names(name, choices):
        return f"{complaint}; did you mean {near[0]}?"
    return f"{complaint}; the choices are {', '.join(choices)}" if len(choices) <= 25 else complaint
