"""`datetime` and `timedelta`, as the clock of a simulation, without time zones."""

import datetime
import operator
from collections.abc import Callable

from neatgym.compiler.library.values import Value, is_scalar
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import stand_in

_SECOND = 10**6
_MINUTE = 60 * _SECOND
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR
_CYCLE = 146_097  # days in 400 years
_MARCH_TO_JANUARY = 306  # days
_MICROSECOND = datetime.timedelta(microseconds=1)


def _comparison(relation: Callable) -> Callable:
    def compare(first: Value, second: Value) -> Value:
        if type(first) is not type(second):
            return NotImplemented
        return relation(first.ticks, second.ticks)

    return compare


class _Counted:
    """`ticks` are microseconds."""

    ticks: int

    __eq__ = _comparison(operator.eq)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)


@stand_in(datetime.timedelta)
class Duration(_Counted):
    def __init__(
        self,
        days: Value = 0,
        seconds: Value = 0,
        microseconds: Value = 0,
        milliseconds: Value = 0,
        minutes: Value = 0,
        hours: Value = 0,
        weeks: Value = 0,
    ) -> None:
        whole = (7 * weeks + days) * _DAY + hours * _HOUR + minutes * _MINUTE
        self.ticks = round(whole + seconds * _SECOND + milliseconds * 1000 + microseconds)

    @staticmethod
    def of(real: datetime.timedelta) -> "Duration":
        return Duration(microseconds=real // _MICROSECOND)

    days = property(lambda duration: duration.ticks // _DAY)
    seconds = property(lambda duration: duration.ticks % _DAY // _SECOND)

    def total_seconds(self) -> float:
        return self.ticks / _SECOND

    def __bool__(self) -> bool:
        return self.ticks != 0

    def __add__(self, other: Value) -> Value:
        if not isinstance(other, Duration):
            return other + self
        return Duration(microseconds=self.ticks + other.ticks)

    def __sub__(self, other: Value) -> "Duration":
        return Duration(microseconds=self.ticks - other.ticks)

    def __mul__(self, factor: Value) -> "Duration":
        return Duration(microseconds=self.ticks * factor)

    __rmul__ = __mul__

    def __truediv__(self, other: Value) -> Value:
        if is_scalar(other):
            return Duration(microseconds=self.ticks / other)
        return self.ticks / other.ticks


def _date(days: int) -> tuple[int, int, int]:
    """Year, month and day. Counted from March, each leap day comes at the end of its year."""
    cycles, day = divmod(days + _MARCH_TO_JANUARY, _CYCLE)
    year = (day - day // 1460 + day // 36_524 - day // (_CYCLE - 1)) // 365
    day -= 365 * year + year // 4 - year // 100
    month = (5 * day + 2) // 153
    return 400 * cycles + year + month // 10, (month + 2) % 12 + 1, day - (153 * month + 2) // 5 + 1


@stand_in(datetime.datetime)
class Moment(_Counted):
    """It counts from the start of the year 1."""

    def __init__(self, *parts: Value, ticks: Value = None) -> None:
        if ticks is None:
            unsupported("datetime() in step", advice="Add a timedelta to one that reset made.")
        self.ticks = ticks

    @staticmethod
    def of(real: datetime.datetime) -> "Moment":
        return Moment(ticks=(real.replace(tzinfo=None) - datetime.datetime.min) // _MICROSECOND)

    year = property(lambda moment: _date(moment.ticks // _DAY)[0])
    month = property(lambda moment: _date(moment.ticks // _DAY)[1])
    day = property(lambda moment: _date(moment.ticks // _DAY)[2])
    hour = property(lambda moment: moment.ticks // _HOUR % 24)
    minute = property(lambda moment: moment.ticks // _MINUTE % 60)
    second = property(lambda moment: moment.ticks // _SECOND % 60)

    def weekday(self) -> int:
        return self.ticks // _DAY % 7

    def __add__(self, duration: Value) -> "Moment":
        return Moment(ticks=self.ticks + duration.ticks)

    def __sub__(self, other: Value) -> Value:
        ticks = self.ticks - other.ticks
        return Moment(ticks=ticks) if isinstance(other, Duration) else Duration(microseconds=ticks)
