"""A page of a batch's previews, the doubtful ones first."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from flowseg.drawing.pages import render

_MOST_CLASSES = 64
"""To sort by. Past that, labels are regions rather than classes."""


class Card(NamedTuple):
    picture: Path | str
    folder: Path
    error: str | None
    has_preview: bool
    classes: int
    rejected: float
    unmasked: float
    spread: float
    objects: int | None
    shares: dict[str, float]
    """By the classes' names."""

    @classmethod
    def of(
        cls, picture: Path | str, folder: Path, error: str | None, record: dict[str, Any]
    ) -> "Card":
        pixels = record.get("pixels", {"labelled": 1, "rejected": 0, "masked": 0})
        valid = pixels["labelled"] + pixels["rejected"]
        rows = [row for row in record.get("classes", ()) if row.get("pixels")]
        objects = record.get("objects", {})
        spreads = sum(row.get("spread", 0) * row["pixels"] for row in rows)
        shares = {
            str(row.get("name") or f"class {row['label']}"): row["share"]
            for row in record.get("classes", ())[:_MOST_CLASSES]
            if "label" in row and isinstance(row.get("share"), float)
        }
        return cls(
            picture,
            folder,
            error,
            "preview.png" in record.get("files", ()),
            len(rows),
            pixels["rejected"] / max(valid, 1),
            valid / sum(pixels.values()),
            0 if objects else spreads / max(pixels["labelled"], 1),
            objects.get("count"),
            objects.get("shares", shares),
        )


def contact_sheet(cards: Sequence[Card]) -> Iterator[bytes]:
    names = list(dict.fromkeys(name for card in cards for name in card.shares))
    has_objects = any(card.objects is not None for card in cards)
    ordered = _doubtful_first(cards)
    return render("contact-sheet.html", cards=ordered, names=names, has_objects=has_objects)


def _doubtful_first(cards: Sequence[Card]) -> Iterable[tuple[Card, list[str]]]:
    """Each card with its doubts, ordered by how far it stands out from the batch."""
    done = [card for card in cards if not card.error] or cards
    rejected, unmasked, spread, classes = (
        median(getattr(card, name) for card in done)
        for name in ("rejected", "unmasked", "spread", "classes")
    )

    def doubts(card: Card) -> dict[str, float]:
        """A doubt is worth showing from 1."""
        if card.error:
            return {"failed": 1e9}
        empty = "no objects" if card.objects == 0 else "everything is masked"
        return {
            empty: 1e6 if card.unmasked == 0 else 0,
            "only one class": 2 * (card.classes == 1 and classes > 1 and card.objects is None),
            "more rejected than usual": (card.rejected - rejected) / 0.05,
            "colours far from their classes": (card.spread - spread) / (0.5 * spread + 1),
            "an unusual masked area": abs(card.unmasked - unmasked) / (0.5 * unmasked + 0.01),
        }

    for card in sorted(cards, key=lambda card: -max(doubts(card).values())):
        yield card, [doubt for doubt, weight in doubts(card).items() if weight >= 1]
