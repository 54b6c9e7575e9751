"""The `draft` command."""

from itertools import islice
from pathlib import Path
from typing import Any

import click

from vlabs_integrity.cli import flags
from vlabs_integrity.cli.output import note, progress
from vlabs_integrity.cli.sources import SOLUTIONS, SOURCE, source_of

_LISTED = 10


@click.command("draft")
@click.argument("tasks")
@click.option("--base-url", required=True, metavar="URL", help="Your OpenAI-compatible endpoint. There is no default.")
@click.option("--model", required=True, metavar="NAME", help="The model to ask.")
@click.option("--api-key-var", required=True, metavar="VAR", help="The environment variable that holds the key.")
@flags.out_file("The .jsonl file for --overrides. Tasks that have a row in it are not asked for again.")
@click.option("--solutions", metavar="FILE", help="Solutions known to be right. A draft must accuse none of them.")
@click.option("--all", "everything", is_flag=True, help="Ask for every task, and not only those that need a draft.")
@click.option("--retries", type=click.IntRange(0, 10), default=2, metavar="N", help="How often a draft is sent back.")
@click.option("--workers", type=click.IntRange(1, 64), default=4, metavar="N", help="Tasks in progress at once.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Take only the first N rows.")
@click.option("--dry-run", is_flag=True, help="Say how many requests it would make, and make none.")
@flags.together(SOURCE, SOLUTIONS, flags.SEARCH, flags.LIMITS, flags.ISOLATION)
def draft_command(tasks: str, out: Path, solutions: str | None, retries: int, **given: Any) -> None:
    """Have your own model draft contracts, and verify them.

    TASKS is a file, a folder or a Hugging Face data set id. The prompt and a few test inputs of each task that needs a
    contract or a checker are sent to the endpoint. No other command calls a model.
    """
    from vlabs_integrity.drafts.endpoint import Endpoint
    from vlabs_integrity.drafts.file import DraftFile
    from vlabs_integrity.drafts.run import Drafting, right_solutions
    from vlabs_integrity.formats.output import require_apart_from_output
    from vlabs_integrity.formats.solutions import load_solutions, solutions_source
    from vlabs_integrity.reports.text import one_line, quantity
    from vlabs_integrity.sandbox.client import require_hidden_files

    endpoint = Endpoint(given["base_url"], given["model"], given["api_key_var"])
    source, options = source_of(tasks, given), flags.options_of(given)
    known = None if solutions is None else solutions_source(solutions)
    require_apart_from_output((*source.files, *source.reference_files, *(known.files if known else ())), out)
    require_hidden_files(options)
    drafting = Drafting(
        endpoint=endpoint, file=DraftFile(out), options=options, retries=retries, workers=given["workers"]
    )
    rows = list(islice(source, given["limit"]))
    right = right_solutions(rows, load_solutions(known, given["solution_fields"]), known.name) if known else {}
    with progress("Reading", "task") as advance:
        plan = drafting.plan(rows, everything=given["everything"], advance=lambda done: advance(done, 0, len(rows)))
    count = len(plan.wanted)
    kept = f" Skipping {quantity(plan.kept, 'task')} from an earlier run." if plan.kept else ""
    requests = f"{quantity(count, 'request')}, and at most {count * (1 + retries):,} with retries"
    note(f"{count:,} of {quantity(plan.total, 'task')} to draft for: {requests}.{kept}")
    if given["dry_run"]:
        return
    with progress("Drafting", "task") as advance:
        failures = drafting.run(plan, right, lambda done: advance(done, 0, count))
    click.echo(one_line(f"Wrote {quantity(count - len(failures), 'verified draft')}. Use them with --overrides {out}"))
    for title, reasons in (("got no draft", failures), ("can't be drafted for", plan.unusable)):
        if reasons:
            click.echo(f"{quantity(len(reasons), 'task')} {title}:")
        for task_id, reason in islice(reasons.items(), _LISTED):
            click.echo(f"  {one_line(task_id):.80}: {one_line(reason):.300}")
