"""Write rows to a file, which appears whole or not at all."""

import contextlib
import gzip
import itertools
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from vlabs_integrity.formats.sources.files import parquet_file
from vlabs_integrity.formats.sources.json_columns import converted, json_fields
from vlabs_integrity.formats.sources.record import UnparsedLine, optional
from vlabs_integrity.formats.tasks import TaskSource
from vlabs_integrity.formats.values import to_json
from vlabs_integrity.model.errors import InputError

_Rows = Iterator[Mapping[str, Any]]

_GROUP_ROWS = 256


def write_rows(path: str | os.PathLike[str], rows: Iterable[Mapping[str, Any] | None], source: TaskSource) -> int:
    """Write `rows`, which came from `source`, in the form that the name of `path` asks for. Gives their number."""
    path = Path(path)
    write = _writer(path, source)
    count = 0

    def counted() -> _Rows:
        nonlocal count
        for count, row in enumerate(rows, 1):
            if row is None:
                raise InputError(f"Row {count} of {source.name} is too large to copy. Remove it, or pass --drop.")
            yield row

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.")
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}. Choose another place.") from None
    with scratch as folder:
        draft = Path(folder, path.name)
        write(draft, counted(), source)
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    return count


def is_one_of(path: Path, others: Iterable[Path]) -> bool:
    """Return whether a file is, or once written will be, one of the others under any name."""
    return any(
        path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve()
        for other in others
    )


def require_apart_from_output(inputs: Iterable[Path], path: Path) -> None:
    """Raise InputError if writing to the path would replace one of the inputs."""
    if is_one_of(path, inputs):
        raise InputError(f"{path} is an input, which is never overwritten. Choose another name.")


def require_writable(path: Path, source: TaskSource) -> None:
    """Raise InputError now if `write_rows` would refuse the path."""
    _writer(path, source)


def _writer(path: Path, source: TaskSource) -> Callable[[Path, _Rows, TaskSource], None]:
    """Refuse a path that can't be used, before any work is done."""
    require_apart_from_output((*source.files, *source.reference_files), path)
    if source.files and os.path.isdir(source.name) and path.resolve().is_relative_to(Path(source.name).resolve()):
        raise InputError(f"{path} is inside the input folder, where it would be read as tasks. Choose another place.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file. Name a file such as hardened.jsonl.")
    name = path.name.lower()
    if name.endswith(".parquet"):
        optional("pyarrow.parquet", "Writing Parquet")
        return _write_parquet
    if name.removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json")):
        return _write_json
    raise InputError(f"{path}: the name must end in .jsonl, .json (either with .gz, if you like) or .parquet.")


def _write_json(path: Path, rows: _Rows, source: TaskSource) -> None:
    name = path.name.lower()
    is_list = name.removesuffix(".gz").endswith(".json")
    file: IO[bytes] | gzip.GzipFile
    # With no time in the header, the same rows give the same bytes.
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) if name.endswith(".gz") else path.open("wb") as file:
        file.write(b"[" if is_list else b"")
        for index, row in enumerate(rows):
            line = row.text if isinstance(row, UnparsedLine) and not is_list else to_json(row)
            line = f"{',' if index else ''}\n{line}" if is_list else f"{line}\n"
            file.write(line.encode())
        file.write(b"\n]\n" if is_list else b"")


def _write_parquet(path: Path, rows: _Rows, source: TaskSource) -> None:
    """Write the rows in parts, then join those. Parquet needs its schema first, and any row may bring a new field."""
    pyarrow, parquet = optional("pyarrow", "Writing Parquet"), optional("pyarrow.parquet", "Writing Parquet")
    parts: list[Path] = []
    schemas = []
    original = parquet_file(source.files[0]) if source.files else None
    encoded = json_fields(original.schema_arrow) if original else []
    while group := [converted(row, encoded, to_json) for row in itertools.islice(rows, _GROUP_ROWS)]:
        parts.append(path.with_name(f"{len(parts)}.part"))
        with _representable(path, pyarrow):
            names = dict.fromkeys(name for row in group for name in row)
            table = pyarrow.table({name: [row.get(name) for row in group] for name in names})
            parquet.write_table(table, parts[-1])
            schemas.append(table.schema)

    def join(schema: Any) -> None:
        with parquet.ParquetWriter(path, schema) as writer:
            for part in parts:
                # Only a cast gives text the type JSON inside a list or an object.
                plain = pyarrow.schema([inferred.field(item.name) if item in encoded else item for item in schema])
                writer.write_table(pyarrow.Table.from_pylist(parquet.read_table(part).to_pylist(), plain).cast(schema))

    with _representable(path, pyarrow):
        inferred = pyarrow.unify_schemas(schemas, promote_options="permissive") if schemas else pyarrow.schema([])
        # The input's own schema keeps narrow types and the features of `datasets`, if the new tests fit it.
        if original and set(inferred.names) <= set(original.schema_arrow.names):
            with contextlib.suppress(pyarrow.ArrowException, OverflowError):
                return join(original.schema_arrow)
        by_name = {item.name: item for item in encoded}
        return join(pyarrow.schema([by_name.get(item.name, item) for item in inferred]))


@contextlib.contextmanager
def _representable(path: Path, pyarrow: Any) -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OverflowError, UnicodeError) as error:
        raise InputError(f"{path.name}: Parquet can't hold these rows ({error}). Write to a .jsonl file.") from None
