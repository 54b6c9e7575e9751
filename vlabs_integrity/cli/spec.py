"""The `spec` command."""

import json
from itertools import islice
from pathlib import Path
from typing import Any

import click

from vlabs_integrity.cli import flags
from vlabs_integrity.cli.output import note
from vlabs_integrity.cli.sources import SOURCE, source_of


@click.command("spec")
@click.argument("tasks")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="By default, standard output."
)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Take only the first N rows.")
@flags.together(SOURCE, flags.LIMITS, flags.ISOLATION)
def spec_command(tasks: str, out: Path | None, limit: int | None, **given: Any) -> None:
    """Write what is known of each task's valid inputs, as JSON lines.

    TASKS is a file, a folder or a Hugging Face data set id. Correct the lines, and give the file to --overrides.
    """
    from vlabs_integrity.engine.describe import spec_row
    from vlabs_integrity.formats.output import require_apart_from_output

    source, options = source_of(tasks, given), flags.options_of(given)
    if out:
        require_apart_from_output((*source.files, *source.reference_files), out)
    count = lacking = unread = 0
    with click.open_file(str(out or "-"), "w", encoding="utf-8") as file:
        for task in islice(source, limit):
            row = spec_row(task, options)
            file.write(json.dumps(row) + "\n")
            count, lacking, unread = count + 1, lacking + (not row["spec"]), unread + ("unread" in (row["spec"] or ()))
    note(f"{count} tasks: {unread} with a sentence that was not read, and {lacking} with no Spec.")
