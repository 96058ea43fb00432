"""Small nodes for testing the engine without images."""

from typing import ClassVar, NamedTuple

import flowseg
from flowseg.values import Value


class Number(Value):
    amount: float


class Bulky(Number):
    per_pixel: ClassVar[bool] = True


class Division(NamedTuple):
    quotient: Number
    remainder: Number


@flowseg.node
def plus(number: Number, other: Number | None = None, *, amount: float = 1) -> Number:
    return Number(number.amount + amount + (other.amount if other else 0))


@flowseg.node
def times(number: Number, *, factor: float = 2) -> Number:
    return Number(number.amount * factor)


@flowseg.node
def divide(number: Number, *, by: float = 3) -> Division:
    return Division(*map(Number, divmod(number.amount, by)))


@flowseg.node(store=False)
def inflate(number: Number) -> Bulky:
    return Bulky(number.amount)


def start():
    return flowseg.Pipeline({"x": Number})


def single(node, **settings):
    return start().add("it", node, number="x", **settings).output(y="it")
