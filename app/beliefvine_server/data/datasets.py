"""Storing, previewing and deleting a model's data sets."""

from dataclasses import dataclass
from uuid import UUID

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from beliefvine.data.matching import Matching
from beliefvine.errors import NotFoundError, TooLargeError
from beliefvine.io.native.archive import MOST_DATASETS
from beliefvine.io.tables.columns import Column, Spelling
from beliefvine.io.tables.data_table import DataTable, read_data
from beliefvine.numerals import counted, exact
from beliefvine_server.access import Access
from beliefvine_server.data.schemas import ColumnView, DatasetListing, Preview
from beliefvine_server.settings import Settings
from beliefvine_server.store.capacity import check_capacity
from beliefvine_server.store.models import Change
from beliefvine_server.store.records import DatasetRecord

_FIRST_ROWS = 8


@dataclass(frozen=True)
class Dataset:
    record: DatasetRecord
    table: DataTable

    @property
    def title(self) -> str:
        """As the change log names it."""
        return _title(self.record)


def _title(record: DatasetRecord) -> str:
    return f"{record.name} ({counted(record.rows, 'row')})"


def dataset_records(session: Session, model_id: UUID) -> list[DatasetRecord]:
    query = select(DatasetRecord).filter_by(model_id=model_id).order_by(DatasetRecord.number)
    return list(session.scalars(query))


def list_datasets(access: Access) -> list[DatasetRecord]:
    access.require_current()
    return dataset_records(access.session, access.record.id)


def _find(access: Access, number: int) -> DatasetRecord:
    for record in list_datasets(access):
        if record.number == number:
            return record
    raise NotFoundError("There is no such data set. It may have been deleted.")


def load(access: Access, number: int) -> Dataset:
    record = _find(access, number)
    return Dataset(record, DataTable.from_bytes(record.content))


def matching(access: Access, number: int) -> Matching:
    return Matching(access.model, load(access, number).table)


def store(
    change: Change, name: str, table: DataTable, content: bytes, settings: Settings
) -> Dataset:
    """`content` is the table's `to_bytes`, which is too slow to be done under the lock."""
    if len(dataset_records(change.session, change.record.id)) >= MOST_DATASETS:
        raise TooLargeError(
            "A model may have {most} data sets. Delete one first.", most=MOST_DATASETS
        )
    check_capacity(change, len(content), settings)
    record = DatasetRecord(
        model_id=change.record.id,
        number=change.revision,
        name=name,
        rows=table.rows,
        content=content,
    )
    change.session.add(record)
    return Dataset(record, table)


def upload(access: Access, name: str, content: bytes, spelling: Spelling) -> Dataset:
    access.require_current()
    table = read_data(name, content, access.settings.max_upload_bytes, spelling)
    content = table.to_bytes()
    with access.changing() as change:
        dataset = store(change, name, table, content, access.settings)
        change.log(f"Uploaded {dataset.title}")
    return dataset


def delete(access: Access, number: int) -> None:
    with access.changing() as change:
        record = _find(access, number)
        access.session.delete(record)
        change.log(f"Deleted the data set {_title(record)}")


def preview(access: Access, dataset: Dataset) -> Preview:
    table, matched = dataset.table, Matching(access.model, dataset.table)
    columns = [matched.in_node_terms(column) for column in table.columns]
    return Preview(
        **dict(DatasetListing.model_validate(dataset.record)),
        columns=[_view(column, matched) for column in columns],
        first_rows=[
            [_cell(column, row) for column in columns]
            for row in range(min(table.rows, _FIRST_ROWS))
        ],
        notes=table.notes,
    )


def _view(column: Column, matched: Matching) -> ColumnView:
    is_numeric, node = column.kind == "numeric", matched.nodes.get(column.name)
    return ColumnView(
        name=column.name,
        kind=column.kind,
        missing=None if column.reason else int(np.isnan(column.values).sum()),
        censored=0 if column.censored is None else int(np.count_nonzero(column.censored)),
        unit=column.unit,
        low=np.nanmin(column.values) if is_numeric else None,
        high=np.nanmax(column.values) if is_numeric else None,
        states=column.states,
        needs_order=column.needs_order,
        reason=column.reason,
        node=node.id if node else None,
    )


def _cell(column: Column, row: int) -> float | str | None:
    value = float(column.values[row])
    if column.censored is not None and column.censored[row]:
        return f"{'<' if column.censored[row] < 0 else '>'}{exact(value)}"
    return None if np.isnan(value) else column.states[int(value)] if column.states else value
