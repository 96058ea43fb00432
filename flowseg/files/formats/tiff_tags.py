"""What a TIFF directory declares, in the standard's tags and in those of GDAL and microscopes."""

import html
import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Doubles, Mask
from flowseg.files import encodings
from flowseg.files.encodings import Encoding

_TWELVE_BIT_LSM = 2


def colour_model(page: Any) -> str:
    if "PhotometricInterpretation" not in page.tags:
        return "MINISBLACK"
    return str(getattr(page.photometric, "name", page.photometric))


def is_camera_raw(page: Any) -> bool:
    has_tag = any(tag in page.tags for tag in ("DNGVersion", "CFAPattern", "CFARepeatPatternDim"))
    return has_tag or colour_model(page) in ("CFA", "LINEAR_RAW")


def _tag(page: Any, name: str) -> Any:
    """What holds for a whole file is often only in its first directory."""
    value = page.tags.valueof(name)
    return page.parent.pages.first.tags.valueof(name) if value is None else value


def _gdal_item(page: Any, name: str) -> str | None:
    found = re.search(rf'<Item name="{name}"[^>]*>([^<]*)<', str(_tag(page, "GDAL_METADATA")))
    return found[1] if found else None


def significant_bits(page: Any) -> int | None:
    """The fewest that anything declares. A highest value that fills no bits is only a statistic."""
    first = page.parent.pages.first
    declared = set(
        re.findall(r'SignificantBits="(\d+)"', first.description if first.is_ome else "")
    )
    declared = {max(declared, key=int)} if declared else set()  # of several series
    declared.add(_gdal_item(page, "NBITS"))
    if isinstance(camera := _tag(page, "MicroManagerMetadata"), dict):
        declared.add(camera.get("BitDepth"))
    if isinstance(scan := _tag(page, "CZ_LSMINFO"), dict):
        declared.add(12 if scan.get("DataType") == _TWELVE_BIT_LSM else None)
    for name in ("MaxSampleValue", "SMaxSampleValue"):
        if (highest := _tag(page, name)) is not None:
            bits = float(np.log2(np.max(highest, initial=0) + 1.0))
            declared.add(int(bits) if bits.is_integer() else None)
    return min((int(bits) for bits in declared if str(bits).isdecimal()), default=None)


def band_order(page: Any) -> list[int]:
    """Red, green, blue and then the rest, if GDAL says which bands those are."""
    items = re.findall(
        r'sample="(\d+)" role="colorinterp">(\w+)<', str(_tag(page, "GDAL_METADATA"))
    )
    bands = {colour: int(band) for band, colour in items}
    if not {"Red", "Green", "Blue"} <= bands.keys():
        return []
    return list(
        dict.fromkeys([bands["Red"], bands["Green"], bands["Blue"], *range(page.samplesperpixel)])
    )


def nodata_in(page: Any, samples: NDArray[Any]) -> Mask | None:
    """Which of rows × columns × bands have GDAL's nodata value, if it names one."""
    text = _gdal_item(page, "NODATA_VALUES") or _tag(page, "GDAL_NODATA")
    if not str(text or "").strip():
        return None
    values = np.array(text.replace(",", ".").split()[: samples.shape[2]], np.float64)
    if samples.dtype.kind != "f":
        return np.asarray(samples == values)
    # The text may have fewer digits than the number, as in -3.40282e+38.
    slack = 1e-5 * (np.abs(values) > 1e30) + 1e-7
    return np.asarray(np.isclose(samples, values, rtol=slack, atol=0))


def not_nodata(page: Any, samples: NDArray[Any]) -> Mask | None:
    """A pixel is absent if all its bands have GDAL's nodata value: one alone may just be dark."""
    if (is_nodata := nodata_in(page, samples)) is None:
        return None
    return np.asarray(~(is_nodata.all(axis=2) | np.isnan(samples).any(axis=2)))


def band_descriptions(page: Any) -> dict[int, str]:
    """GDAL's, or else the colours that it calls them."""
    items = re.findall(r"<Item ([^>]*)>([^<]*)<", str(_tag(page, "GDAL_METADATA")))
    found = {}
    for role in ("colorinterp", "description"):
        for attributes, text in items:
            band = re.search(r'sample="(\d+)"', attributes)
            if band and f'role="{role}"' in attributes and text not in ("Undefined", "Gray"):
                # GDAL escapes its items twice.
                text = html.unescape(html.unescape(text))
                found[int(band[1])] = text.lower() if role == "colorinterp" else text
    return found


def encoding(page: Any) -> Encoding:
    if page.iccprofile:
        return encodings.of_profile(page.iccprofile)
    exif = page.tags.valueof("ExifTag")
    exif = exif if isinstance(exif, dict) else {}
    found = encodings.of_exif(
        exif.get("ColorSpace"),
        _interoperability_index(page, exif.get("InteroperabilityTag")),
        [x for name in ("WhitePoint", "PrimaryChromaticities") for x in _ratios(_tag(page, name))],
        next(iter(_ratios(exif.get("Gamma"))), None),
    )
    table = page.tags.valueof("TransferFunction")
    if table is None:
        return found
    tables = np.reshape(table, (-1, 2**page.bitspersample)) / 65535

    def curve(levels: Doubles) -> Doubles:
        columns = [np.interp(levels, np.linspace(0, 1, len(each)), each) for each in tables]
        return np.stack(columns, axis=1) if len(columns) == 3 else columns[0]

    return replace(found, curve=curve)


def _interoperability_index(page: Any, offset: Any) -> str:
    """The value of the first entry in a directory that tifffile does not follow."""
    if not isinstance(offset, int):
        return ""
    page.parent.filehandle.seek(offset + (20 if page.parent.is_bigtiff else 10))
    return str(page.parent.filehandle.read(3), "latin-1")


def _ratios(numbers: Any) -> list[float]:
    flat = np.ravel(() if numbers is None else numbers).tolist()
    return [above / (below or 1) for above, below in zip(flat[::2], flat[1::2])]
