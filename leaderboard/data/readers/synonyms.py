"""The one table of column names."""

import re
import unicodedata
from functools import lru_cache

CALENDAR = ("year", "quarter", "month", "week", "day", "hour", "minute")

# Within a role, an earlier name wins over a later one.
_NAMES = {
    "time": """
        datetime, date time, date, ds, open time, time open, timestamp, trade date, trading date, observation date,
        price date, time period, start time, gmt time, local time, utc, unix, unix time, unix timestamp, epoch, ts, dt,
        period, datum, data, fecha, dato, päivä, päivämäärä, tarih, tanggal, ngày, дата, ημερομηνία,
        日期, 交易日期, 日付, 日時, 年月日, 날짜, 일자, تاريخ, תאריך, วันที่, วันเดือนปี""",
    "clock": "time, zeit, uhrzeit, heure, hora, ora, tijd, tid, czas, godzina, saat, время, 时间, 時間, 時刻, 시간",
    "year": "year, jahr, année, año, ano, anno, jaar, rok, год, 年",
    "quarter": "quarter, qtr, quartal, trimestre, kwartaal, kvartal",
    "week": "week, woche, kw, semaine, semana, settimana, vecka",
    "month": "month, monat, mois, mes, mese, maand, miesiąc, месяц, 月",
    "day": "day, tag, jour, día, giorno, dag, dzień, день, 日",
    "hour": "hour, hr, stunde",
    "minute": "minute",
    "series": "unique id, series id, series, item id, ticker, symbol, ts code, instrument, asset, pair, isin, permno",
    "group": """
        location, country, entity, state, region, name, id, code, stock, variable, item, store, city, market, 代码,
        股票代码""",
    "close": """
        close, close last, closing, last, last traded, settle, settlement, px last, schluss, schlusskurs, zuletzt,
        letzter, clôture, fermeture, dernier, cierre, último, fechamento, fecho, chiusura, slot, slotkoers, laatste,
        stängning, slutkurs, senaste, sidste, lukkekurs, siste, viimeisin, päätös, zamknięcie, ostatnio, závěr, záró,
        kapanis, şimdi, son, terakhir, penutupan, lần cuối, đóng cửa, закрытие, закрытия, закр, закриття, κλείσιμο,
        τελευταία, 收盘, 收盘价, 收盤, 收盤價, 收市, 終値, 종가, إغلاق, اخر سعر, שער אחרון, סגירה, ล่าสุด, ราคาปิด""",
    "value": """
        y, value, target, obs value, price, kurs, cours, prix, precio, preço, prezzo, koers, cena, fiyat, harga, цена,
        价格, 価格, 가격, שער, nav, wert, valeur, valor, valore, waarde, wartość, значение, new cases, cases, sales""",
    "adjusted": """
        adj close, adjusted close, close adj, close adjusted, adjusted, adj, adj schluss, bereinigter schlusskurs,
        clôture ajustée, cours de clôture ajusté, cierre ajustado, fechamento ajustado, chiusura aggiustata,
        調整後終値, 終値調整値, 수정종가""",
    "open": """
        open, opening, px open, eröffnung, eröffn, eröffnungskurs, erster, ouverture, ouv, apertura, abertura,
        öppning, öppen, åbning, åpning, avaus, otwarcie, otevření, nyitó, acilis, pembukaan, mở, mở cửa, открытие,
        открытия, откр, відкриття, άνοιγμα, 开盘, 开盘价, 開盤, 開盤價, 開市, 始値, 시가, افتتاح, פתיחה, ราคาเปิด""",
    "high": """
        high, highest, px high, hoch, tageshoch, höchstkurs, plus haut, haut, máximo, máxima, massimo, hoog, hoogste,
        högst, högsta, høj, høy, ylin, najwyższy, maksimum, maximum, max, maks, yüksek, tertinggi, cao, максимум, макс,
        υψηλό, 最高, 最高价, 最高價, 高, 高値, 고가, أعلى, גבוה, สูงสุด""",
    "low": """
        low, lowest, px low, tief, tagestief, tiefstkurs, plus bas, bas, mínimo, mínima, laag, laagste, lägst, lägsta,
        lav, alin, najniższy, minimum, min, düşük, terendah, thấp, минимум, мин, χαμηλό, 最低, 最低价, 最低價, 低, 安値,
        저가, أدنى, נמוך, ต่ำสุด""",
    "volume": """
        volume, tick volume, tickvol, vol, px volume, total volume, shares traded, volumen, stücke, volumi, volym,
        volum, wolumen, wol, objem, hacim, hac, kl, khối lượng, объём, обсяг, όγκος, 成交量, 交易量, 出来高, 거래량,
        الحجم, נפח, ปริมาณ""",
    "counter": "index, unnamed, level, row, no, nr, n, rownames",
}
_PRICE_WORD = re.compile(r"^(price|cours de|precio de|kurs|цена) | (price|index|value)$")


def key(label: str) -> str:
    """A label without its case, accents, spaces and punctuation."""
    letters = unicodedata.normalize("NFKD", label.upper().casefold())  # by way of capitals, for the dotless i
    return "".join(char for char in letters if char.isalnum())


_ROLES = {key(name): (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split(","))}


@lru_cache(maxsize=2**14)
def meaning(label: str) -> tuple[str, int]:
    """The role that a label names, or "", and its rank among that role's names."""
    # Units and numbering are no part of a name: "Close (USD)", "4. close", "Unnamed: 0".
    bare = re.sub(r"[(\[].*?[)\]]|^\d+\w?\. |(?<=Unnamed): \d+|(?<=level)_0", "", label)
    words = " ".join(re.findall(r"[^\W_]+", bare.casefold()))
    if found := _ROLES.get(key(bare)) or _ROLES.get(key(_PRICE_WORD.sub("", words))):
        return found
    return ("volume", len(_ROLES)) if re.fullmatch(r"volume \w+", words) else ("", 0)


def role(label: str) -> str:
    return meaning(label)[0]
