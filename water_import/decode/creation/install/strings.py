"""Display names, which a localized plugin keeps in a string table for each language."""

import numpy as np

from ....model import Selection
from ...binary import Reader
from ..files.folders import folded
from ..files.plugin import Plugin
from ..files.records import MAX_TEXT, Fields, text
from .assets import Assets
from .languages import language_named


class _Table:
    def __init__(self, data: bytes, codec: str) -> None:
        reader = Reader(data)
        count, _ = reader.unpack("II")
        entries = reader.array("<u4", 2 * count).reshape(-1, 2)
        self._ids, self._offsets = entries[np.argsort(entries[:, 0], kind="stable")].T.copy()
        self._text = reader.take(reader.remaining)
        self._codec = codec

    def get(self, string_id: int) -> str:
        row = self._ids.searchsorted(np.uint32(string_id))
        if row == len(self._ids) or self._ids[row] != string_id:
            return ""
        start = int(self._offsets[row])
        return text(self._text[start : start + MAX_TEXT], self._codec)


class Names:
    def __init__(self, assets: Assets, selection: Selection) -> None:
        self._assets = assets
        self._asked = selection.language.strip().casefold()
        self._encoding = selection.encoding.strip()
        self._tables: dict[Plugin, _Table | None] = {}

    def display_name(self, plugin: Plugin, fields: Fields) -> str:
        field = fields.get(b"FULL", b"")
        if not plugin.localized:
            return plugin.text(field)
        string_id = int.from_bytes(field[:4], "little")
        if string_id and plugin not in self._tables:
            self._tables[plugin] = self._find_table(plugin)
        table = self._tables.get(plugin)
        return table.get(string_id) if table and string_id else ""

    def _find_table(self, plugin: Plugin) -> _Table | None:
        table = self._table(plugin, self._asked or "english")
        if table is None:
            table = self._table(plugin, "english") if self._asked else None
            outcome = "its display names are in English" if table else "it shows editor ids only"
            cause = f"its string table in {self._asked or 'English'} was not found, so {outcome}"
            self._assets.report.warn(f"{cause}; see --language and --data", plugin.path)
        return table

    def _table(self, plugin: Plugin, language: str) -> _Table | None:
        order = self._assets.order
        short, long, code_page = language_named(language)
        codec = (self._encoding or code_page or "cp1252") if order.edition.is_original else "utf-8"
        stem = folded(plugin.name).rpartition(".")[0]
        path = f"strings/{stem}_{short if order.profile.has_short_languages else long}.strings"
        return self._assets.load(path, lambda data: _Table(data, codec))
