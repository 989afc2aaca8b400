"""The `rbridge` command."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from rbridge import comparisons, references, summaries, verification
from rbridge.comparison import Comparison
from rbridge.session import MissingPackages, RError, RSession, RUnavailable
from rbridge.store import BadReference
from rbridge.verdicts import Outcome, Verdict

app = typer.Typer(
    help="Check pyca against R.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

USER_FAULTS = (
    RUnavailable,
    RError,
    BadReference,
    OSError,
    verification.NotComparable,
    comparisons.UnknownComparison,
    comparisons.REFUSAL,
)

Methods = Annotated[list[str] | None, typer.Argument(help="Methods or families; all by default.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
TimeLimit = Annotated[float, typer.Option(min=0.001, help="Seconds that one R call may take.")]


@app.command()
def check(
    targets: Annotated[
        list[str] | None,
        typer.Argument(help="Methods, families or bundle folders; all by default."),
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Run the R code too, and report drift.")
    ] = False,
    report: Annotated[Path | None, typer.Option(help="Write an HTML parity report here.")] = None,
    as_json: AsJson = False,
    time_limit: TimeLimit = 600,
) -> None:
    """Replay R's stored answers against pyca. Needs no R without --live."""
    work, outcomes = _plan(targets or [])
    with RSession(time_limit) if live else nullcontext() as session, _progress() as progress:
        for comparison, folder in progress.track(work, description="Checking"):
            again = f"rbridge record {comparison.name}"
            outcomes += references.check(comparison, folder, session, record_with=again)
        packages = sorted({name for comparison, _ in work for name in comparison.packages})
        versions = session.describe(packages) if session else None
    failed = any(outcome.verdict.failed for outcome in outcomes)
    if as_json:
        rows, cases = summaries.parity_rows(outcomes), [asdict(outcome) for outcome in outcomes]
        print(json.dumps({"ok": not failed, "summary": rows, "cases": cases}))
    else:
        print(summaries.parity_text(outcomes))
    if report:
        from rbridge.examples import NAMES
        from rbridge.report import write_report

        names = () if targets else NAMES
        write_report(report, work, outcomes, live_versions=versions, example_names=names)
        print(f"Wrote {report}.", file=sys.stderr)
    raise typer.Exit(failed)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def verify(
    context: typer.Context,
    method: Annotated[str, typer.Argument(help="A method of the pyca command.")],
    file: Annotated[Path, typer.Argument(help="Your data.")],
    bundle: Annotated[Path | None, typer.Option(help="Save a replayable bundle here.")] = None,
    as_json: AsJson = False,
    time_limit: TimeLimit = 3600,
) -> None:
    """Run pyca and R on your own file. Other options are those of `pyca METHOD --help`.

    Example: rbridge verify corresp table.csv --nf 3 --bundle supplement
    """
    name = comparisons.named(method.replace("-", "_")).name
    inputs = comparisons.inputs_from_file(method, file, context.args)
    with RSession(time_limit) as session:
        result = verification.verify(name, bundle=bundle, session=session, **inputs)
    print(json.dumps({"ok": result.ok, **asdict(result)}, default=str) if as_json else result)
    raise typer.Exit(not result.ok)


@app.command()
def doctor() -> None:
    """Say which R, packages and libraries were found, and what to do about any that is missing."""
    from rbridge.doctor import diagnosis

    with RSession() as session:
        print(diagnosis(comparisons.select(), comparisons.REFERENCES, session))


@app.command()
def example(
    name: Annotated[str, typer.Argument(help="caith, geometry, survey, polychoric or clustering.")],
    file: Annotated[Path | None, typer.Argument(help="For clustering: the J35S515 data.")] = None,
    out: Annotated[Path | None, typer.Option(help="Save the plots in this folder.")] = None,
) -> None:
    """Reproduce a published analysis: the printed figures beside R's and pyca's."""
    from rbridge import examples

    if name not in examples.NAMES:
        raise typer.BadParameter(f"choose an example from {', '.join(examples.NAMES)}.")
    if file and name != "clustering":
        raise typer.BadParameter("only the clustering example takes a file.")
    result = examples.run(name, *([file] if file else []))
    print(result)
    for path, caption in zip(
        result.save_plots(out, name) if out else (), result.plots, strict=False
    ):
        print(f"{path}: {caption}")


@app.command()
def record(methods: Methods = None, time_limit: TimeLimit = 600) -> None:
    """Rewrite the references, from R alone."""
    skipped = False
    with RSession(time_limit) as session:
        for comparison in comparisons.select(methods or []):
            try:
                path = references.record(comparison, comparisons.REFERENCES, session)
                print(f"{path.name}: {path.stat().st_size / 1000:,.0f} kB")
            except MissingPackages as absent:
                print(f"{comparison.name}: not recorded. {absent}")
                skipped = True
    raise typer.Exit(skipped)


@app.command()
def fuzz(
    methods: Methods = None,
    examples: Annotated[int, typer.Option(min=1, help="Distinct inputs for each method.")] = 200,
    seed: Annotated[int, typer.Option(help="The same seed gives the same inputs.")] = 0,
    save: Annotated[Path, typer.Option(help="The folder for disagreements.")] = Path("fuzz_cases"),
    shrink: Annotated[bool, typer.Option(help="Shrink a disagreement.")] = True,
    as_json: AsJson = False,
    time_limit: TimeLimit = 120,
) -> None:
    """Compare pyca with live R on generated inputs; shrink and save any disagreement."""
    from rbridge import fuzzing

    chosen, results, skipped = comparisons.select(methods or []), [], {}
    with RSession(time_limit) as session, _progress() as progress:
        task = progress.add_task("", total=examples * len(chosen))
        for done, comparison in enumerate(chosen):
            progress.update(task, description=comparison.name, completed=done * examples)
            try:
                result = fuzzing.fuzz(
                    comparison,
                    session,
                    examples=examples,
                    seed=seed,
                    save=save,
                    shrink=shrink,
                    progress=partial(progress.advance, task),
                )
            except MissingPackages as absent:
                skipped[comparison.name] = str(absent)
            else:
                results.append(result)
    if as_json:
        print(json.dumps({"summary": summaries.fuzz_rows(results), "not_run": skipped}))
    else:
        print(summaries.fuzz_text(results, skipped))
    raise typer.Exit(not results or any(result.disagreement for result in results))


def _plan(targets: Sequence[str]) -> tuple[list[tuple[Comparison, Path]], list[Outcome]]:
    """What to check where, and the reference files that no comparison claims."""
    folders = [Path(target) for target in targets if any(Path(target).glob("*.json"))]
    names = [target for target in targets if Path(target) not in folders]
    chosen = comparisons.select(names) if names or not folders else []
    work, orphans = [(comparison, comparisons.REFERENCES) for comparison in chosen], []
    for folder, file in _reference_files(folders if targets else [comparisons.REFERENCES]):
        try:
            comparison = comparisons.named(file.stem)
        except comparisons.UnknownComparison:
            detail = f"{file} is orphaned: no comparison has that name."
            orphans.append(Outcome(Verdict.BAD_REFERENCE, detail, comparison=file.stem))
        else:
            work += [(comparison, folder)] if targets else []
    return work, orphans


def _reference_files(folders: Sequence[Path]) -> Iterator[tuple[Path, Path]]:
    return ((folder, file) for folder in folders for file in sorted(folder.glob("*.json")))


def _progress() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


def main() -> None:
    """Run the command; a fault that the user can mend is one message and status 2."""
    try:
        app()
    except USER_FAULTS as error:
        print(f"rbridge: {error}", file=sys.stderr)
        sys.exit(2)
