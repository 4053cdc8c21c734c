"""Reading Parquet files without Spark."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq

from tfidf_spark.errors import TfidfError
from tfidf_spark.storage.local import LocalLocation
from tfidf_spark.storage.locations import Location
from tfidf_spark.storage.manifest import list_files

PLAIN_TYPES = {
    "boolean",
    "tinyint",
    "smallint",
    "int",
    "bigint",
    "float",
    "double",
    "string",
    "binary",
}
"""The SQL types that Arrow and Spark read and write alike, whatever the session's settings."""
SHARE_IT = "On a cluster, write to a file system that all machines share."


def read_batches(
    files: Sequence[Location],
    columns: list[str] | None = None,
    rows: int = 16_384,
    group: int | None = None,
) -> Iterator[pa.RecordBatch]:
    """Of all row groups, or only of one `group`."""
    for file in files:
        try:
            with file.open() as stream:
                reader = pq.ParquetFile(
                    stream,
                    buffer_size=1 << 20,
                    pre_buffer=False,
                    page_checksum_verification=True,
                    coerce_int96_timestamp_unit="us",
                )
                yield from reader.iter_batches(
                    rows, None if group is None else [group], columns, use_threads=False
                )
        except (pa.ArrowException, OSError) as error:
            raise TfidfError(f"{file} is damaged: {str(error).strip()}") from None


def read_footer(file: Location) -> pq.FileMetaData:
    try:
        with file.open() as stream:
            return pq.read_metadata(stream)
    except (pa.ArrowException, OSError) as error:
        raise TfidfError(f"{file} cannot be read as Parquet: {str(error).strip()}") from None


def read_footers(files: Sequence[Location]) -> Iterator[pq.FileMetaData]:
    with ThreadPoolExecutor(32) as pool:
        yield from pool.map(read_footer, files)


def require_rows(folder: Location, written: int) -> None:
    """On a cluster, a local path is a different folder on each machine."""
    if isinstance(folder, LocalLocation):
        footers = read_footers([folder / name for name in list_files(folder)])
        here = sum(footer.num_rows for footer in footers)
        if here != written:
            raise TfidfError(
                f"the executors wrote {written:,} rows, but the driver sees {here:,}. {SHARE_IT}"
            )
