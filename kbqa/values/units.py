"""Units and currencies: their spellings, and exact factors between those that measure the same thing."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from kbqa.ids import relation_words, spaced


class Unit(NamedTuple):
    dimension: str
    """Only units of one dimension can be converted. Each currency is one of its own."""
    factor: Fraction


# A symbol, its factor, and its other spellings. Those of over three letters also match in any case or plural.
_MEASURES = {
    "length": """mm 0.001 millimetre; cm 0.01 centimetre; m 1 metre; km 1000 kilometre Km KM kms;
        inch 0.0254 in inches; ft 0.3048 foot feet; yd 0.9144 yard yds; mi 1609.344 mile;
        nmi 1852 nautical_mile""",
    "area": """m² 1 m2 sq_m square_metre; ha 10000 hectare; km² 1000000 km2 sq_km square_kilometre;
        ft² 0.09290304 ft2 sq_ft sqft square_foot square_feet; acre 4046.8564224;
        mi² 2589988.110336 mi2 sq_mi square_mile""",
    "volume": "ml 0.001 mL millilitre; cl 0.01 centilitre; l 1 L litre; m³ 1000 m3 cubic_metre",
    "mass": """mg 0.000001 milligram; g 0.001 gram; kg 1 kilogram kilo Kg KG kgs; t 1000 tonne;
        oz 0.028349523125 ounce; lb 0.45359237 lbs pound; stone 6.35029318""",
    "time": """ns 0.000000001 nanosecond; µs 0.000001 us μs microsecond; ms 0.001 millisecond msec;
        s 1 second sec secs; min 60 minute mins; h 3600 hour hr hrs; day 86400; week 604800;
        fortnight 1209600""",
    "calendar time": "month 1; year 12 yr yrs; decade 120; century 1200 centuries",
    "speed": """m/s 3.6 metre_per_second; km/h 1 kph kmh kilometre_per_hour kilometres_per_hour;
        mph 1.609344 mile_per_hour miles_per_hour; kn 1.852 knot""",
    "data": "byte 1; kB 1000 KB kb kilobyte; MB 1e6 mb megabyte; GB 1e9 gb gigabyte; TB 1e12 terabyte",
    "power": "W 1 watt; kW 1000 kw kilowatt; MW 1e6 mw megawatt; GW 1e9 gigawatt",
    "energy": "Wh 1 watt_hour; kWh 1000 kwh kilowatt_hour; MWh 1e6 mwh megawatt_hour; GWh 1e9 gwh",
    "ton": "ton 1",  # short, long or metric
    "gallons": "gallon 1",  # imperial or American
    "pints": "pint 1",
    "horsepower": "hp 1 bhp horsepower",
    "pressure": "psi 1",
    "cents": "cent 1",  # of any currency
    "GBP": "pence 0.01 penny",
    "share": "% 1 percent per_cent pct",
    "Celsius": "°C 1 ℃ celsius degree_celsius degrees_celsius degrees_c centigrade",
    "Fahrenheit": "°F 1 ℉ fahrenheit degree_fahrenheit degrees_fahrenheit degrees_f",
}
_CURRENCIES = """USD $ US$ usd dollar us_dollar; EUR € eur euro; GBP £ gbp pound_sterling pounds_sterling
    quid;
    JPY ¥ jpy yen japanese_yen; INR inr ₹ indian_rupee; KRW ₩ south_korean_won; CHF chf swiss_franc;
    CNY cny RMB yuan renminbi; CAD cad C$ CA$ canadian_dollar; AUD aud A$ AU$ australian_dollar; NZD NZ$;
    HKD HK$; BRL R$; MXN; SEK swedish_krona; NOK norwegian_krone; DKK danish_krone; PLN zł; CZK;
    ZAR; RUB ₽; SGD"""

_ENTRIES = [
    (Unit(dimension, Fraction(factor)), symbol, others)
    for dimension, entries in _MEASURES.items()
    for symbol, factor, *others in map(str.split, entries.split(";"))
] + [(Unit(code, Fraction(1)), code, others) for code, *others in map(str.split, _CURRENCIES.split(";"))]
UNITS = {symbol: unit for unit, symbol, _ in _ENTRIES}
CURRENCIES = frozenset(symbol for symbol, unit in UNITS.items() if unit.dimension == symbol)
_SYMBOLS = {each.replace("_", " "): symbol for _, symbol, others in _ENTRIES for each in (symbol, *others)}
_CODES = """MilliM MMT mm; CentiM CMT cm; M MTR m; KiloM KMT km; IN INH inch; FT FOT ft; YD YRD yd; MI SMI mi;
    MI_N NMI nmi; M2 MTK m²; HA HAR ha; KiloM2 KMK km²; FT2 FTK ft²; AC ACR acre; MilliL MLT ml; L LTR l;
    M3 MTQ m³; MilliGM MGM mg; GM GRM g; KiloGM KGM kg; TONNE TON_Metric TNE t; OZ ONZ oz; LB LBR lb;
    MilliSEC C26 ms; SEC s; MIN min; HR HUR h; DAY day; WK WEE week; MO MON month; YR ANN year;
    M-PER-SEC MTS m/s; KiloM-PER-HR KMH km/h; MI-PER-HR HM mph; KN KNT kn; WTT W; KiloW KWT kW; MegaW MAW MW;
    KiloW-HR KWH kWh; DEG_C CEL °C; DEG_F FAH °F; PERCENT P1 %"""
_BY_CODE = {code: symbol for *codes, symbol in map(str.split, _CODES.split(";")) for code in codes}
_OTHER_UNITS = re.compile(
    r"[kcmµμnhMG]?(?:m|g|s|[lL]|Wh?|J|Pa|Hz|V|A|N|B|bar|mol|cal)|[dK°‰]|deg[CF]?"
    r"|(?i:rpm|ppm|psi|hp|pcs|(?:degree|ton|thousand|million)s?)"
)
_POWER = re.compile(r"(?:[²³]|\^?-?[123])$")
_BRACKET = re.compile(r"[(\[](?:in )?([^()\[\]]+)[)\]]\s*$")
_WORD = re.compile(r"[^\s_,-]+?[a-z0-9](?=[A-Z][a-z]|[A-Z]{3}|%)|[^\s_,-]+")
_MONEY = re.compile(
    "price|cost|revenue|salary|wage|pay|fee|income|sales|budget|profit|amount|value|turnover|earnings", re.I
)
_SPANS_OF_TIME = re.compile(r"\w*(?:duration|time)|dur|elapsed|wait|delay|latency|timeout|interval")
"""After such a word, "min" is no minimum, and "s" no plural."""
_BY_SIGN = dict.fromkeys(("CAD", "AUD", "NZD", "HKD", "SGD", "MXN", "BRL"), "USD") | {"CNY": "JPY"}
_DATE_PARTS = ("century", "decade", "year", "month", "fortnight", "week", "day", "hour", "minute", "second")
_HOURS = re.compile(
    r"\b(?:h|hh|hrs?|hours?|clock|start\w*|begins?|ends?|arriv\w+|depart\w*|open\w*|clos\w+|kick.?off)\b"
    r"|\b(?:from|to|until|in|out|at)$"
)
UNCLEAR_TIME = "m:ss or h:mm"
"""The unit of times such as 5:22, where nothing says which they are. They are held as hours and minutes."""
POUNDS = "pounds"
"""A weight or money, by what it is compared with. A text that is no question's reads as a weight."""
M_OR_MILLION = "m or million"
"""The unit of a question's "2m", which is settled by what it is compared with."""


def read_unit(text: str) -> str | None:
    """The key in `UNITS` of the unit that is spelled so."""
    if (symbol := _SYMBOLS.get(text)) or len(text) <= 3:
        return symbol
    word = text.lower().replace("meter", "metre").replace("liter", "litre")
    return _SYMBOLS.get(word) or _SYMBOLS.get(word.removesuffix("s"))


def read_unit_code(code: str) -> str | None:
    """As QUDT names it, or UN/CEFACT, whose codes schema.org uses."""
    return _BY_CODE.get(code) or (code if code in CURRENCIES else None)


def looks_like_unit(text: str) -> bool:
    """Also one that cannot be converted, such as hPa or kg/m²."""
    parts = [_POWER.sub("", part) for part in re.split("[/·* ]", text, maxsplit=3)]
    return bool(read_unit(text)) or all(read_unit(part) or _OTHER_UNITS.fullmatch(part) for part in parts)


@lru_cache(maxsize=4096)
def unit_of_label(label: str) -> str:
    """The unit that a header gives to bare numbers: "Height (m)", `price_usd`, "Milliseconds"."""
    if bracket := _BRACKET.search(label):
        spelled = bracket[1].strip()
        return _in_context(read_unit(spelled) or "", spelled, label)
    words = _WORD.findall(label)
    for size in (3, 2, 1):
        last, before = " ".join(words[-size:]), [word.lower() for word in words[:-size]]
        if symbol := read_unit(last) or (len(last) > 1 and read_unit(last.lower())):
            return "" if _is_doubtful(last, before) else _in_context(symbol, last, label)
    return ""


def _is_doubtful(word: str, before: list[str]) -> bool:
    """ "Year" holds a date, "Home W" no watts, "Checked in" no inches, and "Cost per km" no distance."""
    last = before[-1] if before and "per" not in before else ""
    if word.lower() in ("min", "s") and _SPANS_OF_TIME.fullmatch(last):
        return False
    if (word.lower(), last) == ("min", "in") or (last == "duration" and word.lower() in _DATE_PARTS):
        return False
    is_letter = len(word) == 1 and word.isalpha()
    if is_letter and (not before or word not in "mgh"):
        return True
    return word.lower() in (*_DATE_PARTS, "min", "in", "us", "stones") or "per" in before


def _in_context(symbol: str, spelled: str, label: str) -> str:
    """A price in pounds is no weight, and "Revenue (m)" no length."""
    if symbol not in ("lb", "m") or spelled.startswith(("lb", "met")) or not _MONEY.search(label):
        return symbol
    return "GBP" if symbol == "lb" else ""


def read_by_sign(currency: str) -> str | None:
    """The other currency that its amounts are read in, where it shares $ or ¥: USD for CAD."""
    return _BY_SIGN.get(currency)


def names_country(text: str) -> bool:
    """Whether an amount says whose dollars or yen it is in."""
    return bool(re.search(r"(?<![a-z])(?:usd?|jpy|yen)(?![a-z])", text, re.IGNORECASE))


def counts_hours(label: str) -> bool:
    """Whether 5:22 is in hours under this header, as it is under "Hours" and "Start time"."""
    return bool(_HOURS.search(spaced(label).lower()))


def unit_of_datatype(datatype: str) -> str:
    """Of a datatype such as DBpedia's `squareKilometre`. One that is not known stands for itself."""
    return read_unit(relation_words(datatype)) or datatype


def conversion(source: str, target: str) -> Fraction | None:
    """What to multiply a number in one unit by to get the other, if they measure the same thing."""
    if source == target:
        return Fraction(1)
    old, new = UNITS.get(source), UNITS.get(target)
    return old.factor / new.factor if old and new and old.dimension == new.dimension else None
