"""What `stepwell export json` writes."""

from __future__ import annotations

from stepwell.exchange.export.gather import VERSION
from stepwell.exchange.incoming import IncomingTask, SourceData
from stepwell.exchange.readers import entries
from stepwell.exchange.readers.source import Source


def recognises(source: Source) -> bool:
    return "stepwell" in source.json_object and "tasks" in source.json_object


def read(source: Source) -> SourceData:
    document = source.json_object
    if not recognises(source):
        raise source.error("", "was not written by `stepwell export json`")
    if document["stepwell"] != VERSION:
        raise source.error(
            '"stepwell"', f"is an export of version {document['stepwell']}; this Stepwell reads {VERSION}"
        )
    source_data = SourceData(phases=entries.exported_phases(source, document.get("phases")))
    for record in source.entries(document["tasks"], "tasks"):
        task = IncomingTask(id=entries.text_of(record.get("id")), title=entries.text_of(record.get("title")))
        entries.set_status(task, record.get("status"))
        entries.restore(task, record)
        task.body = entries.text_of(task.fields.pop("body", None))
        task.after = None if record.get("after") is None else entries.texts_of(record["after"])
        source_data.tasks.append(task)
    return source_data
