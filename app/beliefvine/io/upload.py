"""The files that a user chose together, with what each reader needs to recognise its own."""

import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from beliefvine.io.tables.spreadsheet import Row, find_rows, first_rows, plain_name
from beliefvine.io.text import is_zip, read_json, unzip
from beliefvine.lazy import lazy
from beliefvine.model.limits import Limits
from beliefvine.numerals import DecimalMark

File = tuple[str, bytes]  # a name and its content

TABLE_ENDINGS = (".csv", ".xlsx", ".tsv")


def ending_of(file: File) -> str:
    return PurePosixPath(file[0]).suffix.lower()


@dataclass(frozen=True)
class Upload:
    chosen: Sequence[File]
    endings: Collection[str]  # of the files that some format reads
    limits: Limits = field(default_factory=Limits)
    max_bytes: int = sys.maxsize  # when unpacked
    decimal: DecimalMark = None

    @property
    def _is_packed(self) -> bool:
        return len(self.chosen) == 1 and is_zip(self.chosen[0][1])

    @lazy
    def members(self) -> dict[str, bytes]:
        """The chosen files or, of one zip file, all that it holds."""
        return unzip(*self.chosen[0], self.max_bytes) if self._is_packed else dict(self.chosen)

    @lazy
    def files(self) -> Sequence[File]:
        """Like `members`, but without folders, and without a zip's hidden and unrelated files."""
        if not self._is_packed or ending_of(self.chosen[0]) == ".xlsx":
            return self.chosen
        files = ((PurePosixPath(name).name, content) for name, content in self.members.items())
        return [e for e in files if ending_of(e) in self.endings and not e[0].startswith(".")]

    @property
    def name(self) -> str:
        return PurePosixPath(self.files[0][0]).stem

    @property
    def is_one_table(self) -> bool:
        return len(self.files) == 1 and ending_of(self.files[0]) in TABLE_ENDINGS

    @property
    def is_json(self) -> bool:
        """One file counts as JSON unless it has another format's ending."""
        others = {*TABLE_ENDINGS, *self.endings} - {".json"}
        return len(self.files) == 1 and ending_of(self.files[0]) not in others

    @lazy
    def json(self) -> Any:
        return read_json(self.files[0][1]) if self.is_json else None

    def table(self, columns: Sequence[str]) -> list[Row] | None:
        """The rows of the first table that has these columns."""
        found = (
            find_rows(*each, columns, self.max_bytes, self.decimal, may_be_data=True)
            for each in self.files
        )
        return next(filter(None, found), None)

    @lazy
    def head(self) -> list[list[str]]:
        """The rows that could be the header, if one table was chosen."""
        return first_rows(*self.chosen[0], self.max_bytes) if self._is_table else []

    @property
    def _is_table(self) -> bool:
        return len(self.chosen) == 1 and ending_of(self.chosen[0]) in TABLE_ENDINGS

    def is_table_without(self, headers: Sequence[Sequence[str]]) -> bool:
        """Whether one table was chosen, whose first rows have none of these sets of columns."""
        rows = [set(map(plain_name, row)) for row in self.head]
        return self._is_table and not any(set(each) <= row for row in rows for each in headers)
