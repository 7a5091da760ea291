import io

import openpyxl

from tests.servers import ok


class Sheet:
    """One expert's downloaded sheet of answers, by question and column."""

    def __init__(self, analyst, model, source=None):
        self.analyst, self.model = analyst, model
        query = {"format": "xlsx"} | ({"source": source} if source else {})
        content = ok(analyst.api.get(f"{model}/export", params=query)).content
        self.book = openpyxl.load_workbook(io.BytesIO(content))
        header, *rows = self.book["Answers"].rows
        rows = [dict(zip([cell.value for cell in header], row, strict=True)) for row in rows]
        self.rows = {row["Question"].value: row for row in rows}

    def fill(self, question, cells):
        for column, value in cells.items():
            self.rows[question][column].value = value
        return self

    def upload(self):
        self.book.save(file := io.BytesIO())
        files = {"file": ("answers.xlsx", file.getvalue())}
        return self.analyst.api.post(f"{self.model}/answers", files=files)
