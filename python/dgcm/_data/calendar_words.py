"""The levels of the calendar's codes, in English whatever the locale."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Mapping

from dgcm._data import moon

# Levels are counted from this many days before Easter, and before the turn of a month.
EASTER_REACH = 63
TURN_REACH = 10

_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTHS = "January February March April May June July August September October November December"
_FEASTS = {
    -47: "Shrove Tuesday",
    -2: "Good Friday",
    0: "Easter Sunday",
    1: "Easter Monday",
    39: "Ascension Day",
    49: "Whit Sunday",
    50: "Whit Monday",
    60: "Corpus Christi",
}
_CHINESE = {
    moon.level(1): "Lunar New Year",
    moon.level(4, 8): "Buddha's Birthday",
    moon.level(5, 5): "the Dragon Boat Festival",
    moon.level(8, 15): "the Mid-Autumn Festival",
}
_ISLAMIC = {
    moon.level(1, 10): "Ashura",
    moon.level(3, 12): "Mawlid",
    moon.level(9): "the start of Ramadan",
    moon.level(10): "Eid al-Fitr",
    moon.level(12, 10): "Eid al-Adha",
}
_HINDU = {moon.level(7, 10): "Dussehra", moon.level(8, 0): "Diwali"}, {moon.level(12): "Holi"}
LUNAR_FEASTS = dict.fromkeys(moon.CHINESE, _CHINESE) | dict.fromkeys(moon.ISLAMIC, _ISLAMIC)
LUNAR_FEASTS |= zip(moon.HINDU, _HINDU, strict=True)
HEBREW_FEASTS = {
    moon.HEBREW_REACH + days: name
    for days, name in [
        *((-193, "Purim"), (-163, "Passover"), (-113, "Shavuot")),
        *((0, "Rosh Hashanah"), (9, "Yom Kippur"), (14, "Sukkot"), (84, "Hanukkah")),
    ]
}


def weekday(level: int) -> str:
    return _WEEKDAYS.split()[level]


def date(level: int) -> str:
    day = dt.date(2023, 3, 1) + dt.timedelta(level)
    return f"{day.day} {_MONTHS.split()[day.month - 1]}"


def day_of_month(level: int) -> str:
    return f"{_ordinal(level + 1)} of the month"


def end_of_month(level: int) -> str:
    return f"{_counted(level - TURN_REACH)} day of the month"


def turn_of(period: str) -> Callable[[int], str]:
    return lambda level: f"{_counted(level - TURN_REACH)} working day of the {period}"


def nth_weekday(level: int, month: str = "the month") -> str:
    day, nth = divmod(level, 6)
    return f"{_counted(-1 if nth == 5 else nth)} {weekday(day)} of {month}"


def nth_weekday_of(level: int) -> str:
    return nth_weekday(level % 42, _MONTHS.split()[level // 42])


def from_easter(level: int) -> str:
    days = level - EASTER_REACH
    return _FEASTS.get(days, f"{_from(days)} Easter")


def from_orthodox_easter(level: int) -> str:
    days = level - EASTER_REACH
    if days in _FEASTS and -2 <= days <= 50:
        return f"Orthodox {_FEASTS[days]}"
    return f"{_from(days)} Orthodox Easter"


def beside(feasts: Mapping[int, str]) -> Callable[[int], str]:
    def name_of(level: int) -> str:
        nearest = min(feasts, key=lambda feast: abs(level - feast))
        return feasts.get(level, f"{_from(level - nearest)} {feasts[nearest]}")

    return name_of


def _from(days: int) -> str:
    return f"{abs(days)} day{'s' * (abs(days) > 1)} {'before' if days < 0 else 'after'}"


def moved(name_of: Callable[[int], str], rule: str) -> Callable[[int], str]:
    return lambda level: f"{name_of(level)} or {rule}"


def beside_closure(level: int) -> str:
    return f"the day {'before' if level else 'after'} a missing weekday"


def _counted(index: int) -> str:
    """As Python counts: 0 is the first, and -1 the last."""
    if index >= 0:
        return _ordinal(index + 1)
    return "last" if index == -1 else f"{_ordinal(-index)} last"


def _ordinal(number: int) -> str:
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(0 if 10 < number < 14 else number % 10, "th")
    return f"{number}{suffix}"
