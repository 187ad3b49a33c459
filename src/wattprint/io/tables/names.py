"""The words in a column's name, and the one vocabulary of columns that say whose a row is."""

import re

_ID_WORDS = frozenset(
    "id lclid serial mpan mprn nmi ean esiid cups cpe gsrn prm pdl identifiant tunnus consno "
    "户号 用户编号".split()
)
_CUSTOMER_WORDS = frozenset("customer meter household building consumer user".split())
# These may stand for a customer too, or for a group of several.
_PLACE_WORDS = frozenset("site premise premises account device house home".split())
_NUMBER_WORD = re.compile(r"number|account|nr|srl|numero|número|numéro|\w*nummer")
_ID_NAME = re.compile(
    rf"({'|'.join(sorted(_CUSTOMER_WORDS | _PLACE_WORDS))})(id|no|number|serial)?"
    rf"|serial(no|number)|{'|'.join(sorted(_ID_WORDS))}"
)


def words(name: str) -> list[str]:
    """A name's words in lower case: "ActivePower (kW)" gives active, power, kw."""
    name = re.sub(r"kW|(?i:(?<![a-z])k[ _]w)", " kw", str(name))
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", name.lower())


def is_id_name(name: str) -> bool:
    """Whether the whole name is that of a meter's or customer's id: "meter_id", "Site", "MPAN"."""
    return bool(_ID_NAME.fullmatch("".join(words(name))))


def mentions_owner(name: str) -> bool:
    """Whether a column may say whose each row is: an id, or such as "customer name"."""
    known = _ID_WORDS | _CUSTOMER_WORDS | _PLACE_WORDS
    return is_id_name(name) or not known.isdisjoint(words(name))


def mentions_id(name: str) -> bool:
    """Whether a column's numbers are labels and not quantities: "EAN code", "Meter number"."""
    return any(word in _ID_WORDS or _NUMBER_WORD.fullmatch(word) for word in words(name))


def owner_columns(names: list[str]) -> list[str]:
    """Those names that may say whose each row is, the likeliest to tell customers apart first."""

    def doubt(name: str) -> tuple[bool, bool]:
        only_a_place = (_ID_WORDS | _CUSTOMER_WORDS).isdisjoint(words(name))
        return not is_id_name(name), only_a_place

    return sorted(filter(mentions_owner, names), key=doubt)
