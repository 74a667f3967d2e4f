from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

from aicpu_extinfo import CURRENT, Runtime
from aicpu_extinfo.phrases import count, dashed, unknown_name

from ..destinations import write_new_files
from ..options import INDEX, PATH, Command, out_option, runtime_option
from ..problems import FAILED, FINE
from ..progress import progress
from ..terminal import Pen, emit, message

if TYPE_CHECKING:
    from aicpu_extinfo.fuzzing import Defect, Judge, Target
    from aicpu_extinfo.strategies import Case


class _Choice(NamedTuple):
    """The flags that say what to test, and how to judge it."""

    command_line: str | None
    harness: str | None
    runtimes: Sequence[Runtime]
    expect_patch: str | None
    ignore: Sequence[str]
    timeout: float

    @property
    def is_own_parser(self) -> bool:
        return self.command_line is None and self.harness is None


@click.command("fuzz", cls=Command)
@click.option("--exec", "command_line", metavar="COMMAND", help="A parser that is started for each blob.")
@click.option("--harness", metavar="PROGRAM", type=PATH, help="A parser in our harness, which is much faster.")
@runtime_option("only where ge and device agree")
@click.option("--expect-patch", metavar="FLAGS", help="The parser's updates must equal those of `patch FLAGS`.")
@click.option("--ignore", metavar="RULE", multiple=True, help="Leave out a rule, or a kind of finding such as timeout.")
@click.option(
    "--examples", type=click.IntRange(0), metavar="N", help="How many to sample after the sweep. Default: 200."
)
@click.option(
    "--time", "seconds", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="Run for this long."
)
@click.option(
    "--jobs", type=click.IntRange(1, 256), default=1, metavar="N", help="How many to run at once. Default: 1."
)
@click.option("--seed", type=INDEX, default="0", help="The same seed gives the same run. Default: 0.")
@click.option(
    "--timeout", type=click.FloatRange(0.01, 3600), default=2, metavar="SECONDS", help="For one blob. Default: 2."
)
@out_option("DIR", "Where to save findings. Default: fuzz-findings.", default="fuzz-findings")
@click.option("--replay", type=PATH, metavar="DIR", help="Run saved findings again, and nothing else.")
@click.option("--write-harness", type=PATH, metavar="DIR", help="Write the harness's C source.")
@click.option("--corpus", type=PATH, metavar="DIR", help="Write seeds and a dictionary for libFuzzer and AFL++.")
def command(
    examples: int | None,
    seconds: float | None,
    jobs: int,
    seed: int,
    out: str,
    replay: str | None,
    write_harness: str | None,
    corpus: str | None,
    **flags: object,
) -> int:
    """Test a blob parser: crashes, verdicts, values and updates.

    In COMMAND, {} or @@ is a file that holds the blob. Without it, the blob is standard input. {inputs}, {outputs} and
    {shape_type} describe the op, and {out} is a file for the updated blob. Exit 0 means accepted. Lines such as
    "extinfo: input 0 shape = [4, 8]" are compared with the blob. Each finding is shrunk and saved. Without --exec or
    --harness, our own parser is tested.

    \b
    Examples:
      extinfo fuzz --exec './parser {} {inputs} {outputs}' --runtime ge
      extinfo fuzz --write-harness h && cc -fsanitize=address parser.c h/*.c
      extinfo fuzz --harness ./a.out --time 60
      extinfo fuzz --harness ./a.out --replay fuzz-findings
    """
    choice = _Choice(**flags)  # type: ignore[arg-type]
    if choice.command_line is not None and choice.harness is not None:
        raise click.UsageError("give --exec or --harness, not both")
    if choice.is_own_parser and (choice.expect_patch is not None or choice.ignore):
        raise click.UsageError("--expect-patch and --ignore need --exec or --harness")
    import tempfile

    from hypothesis.configuration import set_hypothesis_home_dir

    with tempfile.TemporaryDirectory(prefix="extinfo-") as scratch:
        set_hypothesis_home_dir(scratch)  # or it leaves a cache in the current folder
        from aicpu_extinfo.fuzzing import DEFAULT_EXAMPLES

        _write_files(write_harness, corpus, DEFAULT_EXAMPLES if examples is None else examples, seed)
        if replay is not None:
            return _replay(choice, scratch, replay)
        if choice.is_own_parser and (write_harness, corpus) != (None, None):
            return FINE
        examples = DEFAULT_EXAMPLES if examples is None and seconds is None else examples
        return _fuzz(choice, scratch, out, examples=examples, seconds=seconds, jobs=jobs, seed=seed)


def _write_files(harness_folder: str | None, corpus_folder: str | None, examples: int, seed: int) -> None:
    from aicpu_extinfo.fuzzing import corpus_files, harness_files

    if harness_folder is not None:
        (source,) = write_new_files(harness_folder, harness_files())
        message("note", f"wrote {source}: compile it with your extinfo_parse, and give the program to --harness")
    if corpus_folder is not None:
        *seeds, dictionary = write_new_files(corpus_folder, corpus_files(examples, seed))
        message("note", f"wrote {count(len(seeds), 'seed')} and the dictionary {dictionary}")


def _target(choice: _Choice, scratch: str) -> tuple[Target, Judge]:
    from aicpu_extinfo import RULES, fuzzing
    from aicpu_extinfo.fuzzing import KINDS, SANITIZER_NAMES

    from ..edit_options import read_edit_flags

    known = [*RULES, *KINDS, *SANITIZER_NAMES]
    ignore = list(map(dashed, choice.ignore))
    for name in set(ignore).difference(known):
        raise click.UsageError(f"--ignore: {unknown_name(f'name {name!r}', name, known)}")
    updates = None if choice.expect_patch is None else read_edit_flags(choice.expect_patch)
    judge = fuzzing.Judge(choice.runtimes or None, ignore=ignore, updates=updates)
    if choice.command_line is not None:
        return fuzzing.Command(choice.command_line, scratch, timeout=choice.timeout, judge=judge), judge
    if choice.harness is not None:
        return fuzzing.Harness(choice.harness, scratch, choice.timeout, judge=judge), judge
    return fuzzing.OwnParser(choice.runtimes or CURRENT), judge


def _fuzz(
    choice: _Choice, scratch: str, folder: str, *, examples: int | None, seconds: float | None, jobs: int, seed: int
) -> int:
    from aicpu_extinfo.fuzzing import Coverage, hunt

    from ..views.defects import coverage_lines, defect_lines

    (target, judge), pen = _target(choice, scratch), Pen(sys.stdout)
    coverage = Coverage(choice.runtimes or CURRENT) if choice.is_own_parser else None
    cases = findings = 0
    try:
        with progress("fuzzing") as advance:

            def on_case(case: Case) -> None:
                nonlocal cases
                cases += 1
                advance(1)
                if coverage:
                    coverage.add(case)

            for defect in hunt(
                target, examples, seed, on_case, seconds=seconds, jobs=jobs, on_note=lambda text: message("note", text)
            ):
                blob, *_, last = _save(defect, choice, folder)
                findings += 1
                emit(defect_lines(pen, defect, target.shell_line(defect.case, blob), last))
    except KeyboardInterrupt:
        message("note", "interrupted; what was found so far is saved")
        if not findings:
            raise
    if coverage and not findings:
        emit(coverage_lines(pen, coverage))
    _point_out_gaps(judge)
    compared = "".join(f", {count(number, what)} compared" for what, number in sorted(judge.tally.items()))
    verdict = count(findings, "finding") if findings else "no findings"
    emit([pen(f"{count(cases, 'example')} with seed {seed}{compared}: {verdict}", "error" if findings else "good")])
    return FAILED if findings else FINE


def _point_out_gaps(judge: Judge) -> None:
    if judge.unknown_fields:
        message(
            "warning",
            f"these printed names are not fields, and were not compared: {', '.join(sorted(judge.unknown_fields))}",
        )
    if judge.updates is not None and not judge.tally["update"]:
        message(
            "warning", "no update was compared: `patch` refuses these flags for every blob that the parser accepted"
        )


def _save(defect: Defect, choice: _Choice, folder: str) -> list[str]:
    from aicpu_extinfo.fuzzing import finding_files

    files = finding_files(defect, choice.runtimes or None, choice.expect_patch)
    paths = [os.path.join(folder, name) for name in files]
    # A sanitizer's report has addresses that differ in each run, so the one from an earlier run stays.
    earlier = {name for name, path in zip(files, paths, strict=True) if name.endswith(".txt") and os.path.exists(path)}
    write_new_files(folder, {name: data for name, data in files.items() if name not in earlier})
    return paths


def _replay(choice: _Choice, scratch: str, folder: str) -> int:
    from aicpu_extinfo.fuzzing import Defect, Example, read_findings

    from ..views.defects import defect_lines

    pen, saved, still_there = Pen(sys.stdout), read_findings(folder), 0
    for finding in saved:
        as_found = choice._replace(
            runtimes=choice.runtimes or finding.runtimes or (), expect_patch=choice.expect_patch or finding.expect_patch
        )
        target, _ = _target(as_found, scratch)
        symptoms = target.probe(Example(finding.case, change="saved"), is_fresh=True)
        still_there += bool(symptoms)
        for symptom in {each.key: each for each in symptoms}.values():
            emit(defect_lines(pen, Defect(symptom, finding.case), target.shell_line(finding.case, finding.path)))
    verdict = f"{still_there:,} still {'shows' if still_there == 1 else 'show'}" if still_there else "no findings"
    emit([pen(f"{count(len(saved), 'example')} from {folder}: {verdict}", "error" if still_there else "good")])
    return FAILED if still_there else FINE
