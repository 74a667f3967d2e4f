"""What holds for any log, and so needs no labels."""

import io
import re
import tracemalloc
from functools import partial

import pytest
from hypothesis import given, settings, strategies as st

from aicpu_extinfo import logs
from aicpu_extinfo.files import chunks, unpacking
from aicpu_extinfo.files.parallel import on_processes
from aicpu_extinfo.logs import job, log_file, search
from aicpu_extinfo.logs.parse import keys
from aicpu_extinfo.logs.quotes import quoter, tally
from aicpu_extinfo.logs.read import blocks, entries, lines, sieve
from aicpu_extinfo.logs.report.runs import by_time
from aicpu_extinfo.logs.tables import vocabulary
from tests.conftest import FIXTURES, write
from tests.logs.lines import FAILED, NOTHING_FOUND, STEPS, device, host, in_letters

GROUPS = ("hard", "jobs", "incidents", "quoted")
MADE_UP = [path for group in GROUPS for path in sorted((FIXTURES / "logs" / group).iterdir())]
PUBLIC = sorted((FIXTURES.parent.parent / "shared" / "logs" / "real").glob("*"))
LOGS = [path for path in MADE_UP + PUBLIC if path.suffix != ".json"]
each_log = pytest.mark.parametrize("path", LOGS, ids=lambda path: path.name)


def files_of(path):
    return sorted(each for each in path.rglob("*") if each.is_file()) if path.is_dir() else [path]


def answer(log):
    """All that a search finds."""
    found = logs.Search(log)
    incidents = [each for runs in found for each in by_time(runs)]
    return incidents + found.tracebacks() + found.fallbacks(), found.quoted_logs(), found.lines_read


def without_places(incidents):
    """The headline of a file's tracebacks has the file's name."""
    blank = {"source": "", "line": 0, "fetch": None, "follows": None, "worker": None}
    return [
        each._replace(**blank, evidence=len(each.evidence), headline=each.headline.removeprefix(each.source))
        for each in incidents
    ]


def rewritten(path, folder, change):
    for file in files_of(path):
        text = file.read_bytes().decode(errors="replace")
        write(folder / file.relative_to(path.parent), change(text))
    return folder / path.name


def first_errors(path):
    """For each process in each file: the number and the words of its first ERROR line. This is what grep shows."""
    for file in files_of(path):
        seen = set()
        for number, line in enumerate(file.read_bytes().decode(errors="replace").split("\n"), 1):
            found = re.search(r"(\[rank\d+\]: )?\[ERROR\] \w+\((\d+),", line)
            if found and found.group(1, 2) not in seen:
                seen.add(found.group(1, 2))
                yield logs.Evidence(str(file), number), line


def hidden_first_errors(path, text):
    evidence = {place for incident in logs.find_incidents(path) for place in incident.evidence}
    shown = " ".join(text.split())
    for place, line in first_errors(path):
        last_words = " ".join(line.partition("[FUNC:")[0].split()[-2:]).rstrip(".").rpartition(":")[2]
        if place not in evidence and last_words.rpartition("]")[2] not in shown:
            yield line


@each_log
def test_each_first_error_is_shown_or_explained(path, run):
    text = run("log --all", path).out
    assert list(hidden_first_errors(path, text)) == []


@each_log
def test_json_and_the_exit_code_agree_with_the_text(path, run):
    found, text = run("log --format json", path).json, run("log --all --exit-code", path)
    assert text.code == int(bool(found))
    assert [each["headline"] for each in found if each["headline"] not in text.out] == []
    has_failed = any(not each["last_words"] for each in found)
    assert not (has_failed and NOTHING_FOUND in text.out)


@each_log
def test_the_size_of_blocks_and_chunks_changes_nothing(path, monkeypatch):
    whole = answer(path)
    for size in (61, 1009):
        monkeypatch.setattr(blocks, "BLOCK_SIZE", size)
        assert answer(path) == whole
    for module in (search, chunks, blocks):
        monkeypatch.setattr(module, "CHUNK_SIZE", 307)
    assert answer(path) == whole


@each_log
def test_the_short_cut_for_plogs_changes_nothing(path, monkeypatch):
    with_short_cut = answer(path)
    monkeypatch.setattr(sieve, "_SAMPLE_SIZE", 0)
    assert answer(path) == with_short_cut


class SlowPipe(io.RawIOBase):
    def __init__(self, data, chance):
        self._data, self._chance = io.BytesIO(data), chance

    def read(self, size):
        return self._data.read(min(size, self._chance.randrange(1, 200)))


SINGLE_FILES = [file for path in MADE_UP for file in files_of(path) if file.suffix == ".log"]
LINES = sorted({line for file in SINGLE_FILES for line in file.read_bytes().split(b"\n")[:14]})
ENDS = st.sampled_from([b"\n", b"\n", b"\r\n", b"\r", b"\n\n", b" ", b"\n" + b"step 1\n" * 30])
ANY_LOG = st.lists(st.tuples(st.sampled_from(LINES), ENDS).map(b"".join), max_size=25).map(b"".join)


@settings(max_examples=60)
@given(ANY_LOG, st.randoms(use_true_random=False))
def test_the_pieces_in_which_a_pipe_comes_change_nothing(data, chance):
    assert answer(SlowPipe(data, chance)) == answer(io.BytesIO(data))


@pytest.mark.parametrize("chatter", [STEPS, f"{host('no error', level='INFO')}\n" * 300], ids=["output", "plog"])
@pytest.mark.parametrize("path", MADE_UP, ids=lambda path: path.name)
def test_the_size_of_a_file_changes_nothing(path, chatter, tmp_path):
    def gist(log):
        incidents, quoted, _ = answer(log)
        return without_places(incidents), [[each[1:] for each in log.exceptions + log.error_lines] for log in quoted]

    small = rewritten(path, tmp_path / "small", lambda text: f"{text}\n")
    assert gist(rewritten(path, tmp_path / "large", lambda text: f"{chatter}{text}\n{chatter}")) == gist(small)


def misquoted(quoted, data):
    texts = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", data.decode(errors="backslashreplace")).split("\n")
    quotes = quoted.exceptions + quoted.error_lines + quoted.end
    return [quote for quote in quotes if quote.text not in texts[quote.line - 1].replace("\xa0", " ")]


@each_log
def test_every_quote_is_the_text_at_its_line(path):
    for quoted in answer(path)[1]:
        with open(quoted.source, "rb") as file:
            assert misquoted(quoted, file.read()) == []


@settings(max_examples=60)
@given(ANY_LOG)
def test_every_quote_of_any_log_is_the_text_at_its_line(data):
    _, [quoted], lines_read = answer(io.BytesIO(data))
    assert misquoted(quoted, data) == []
    assert lines_read == len(io.BytesIO(data).readlines())
    assert quoted.tracebacks <= data.count(b"Traceback (most recent call last)")


FLOODS = {
    "errors": lambda number: f"ERROR: no file {in_letters(number)}\n",
    "tracebacks": lambda number: (
        f'Traceback (most recent call last):\n  File "a", line 1\nKeyError: {in_letters(number)}\n'
    ),
    "workers": lambda number: f"(Worker pid={number}) ERROR: it broke\n",
    "errors of CANN": lambda number: f"{host(f'no file {in_letters(number)}', pid=number)}\n",
    "failures": lambda number: f"{host(f'{FAILED}task_id={number}.')}\n",
    "a bar": lambda number: f"\r{number}%|{'#' * 99}",
}


@pytest.mark.slow
@pytest.mark.parametrize("flood", FLOODS)
def test_memory_is_flat(flood, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "MAX_OPEN_EVENTS", 100)
    monkeypatch.setattr(job, "_KEPT_OPEN", 10)
    monkeypatch.setattr(quoter, "_MOST_LAST_WORDS", 100)
    monkeypatch.setattr(tally, "_FIRST_KINDS", 20)
    monkeypatch.setattr(log_file, "_MOST_KINDS", 100)
    monkeypatch.setattr(entries, "_MOST_STREAMS", 100)
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 4096)
    monkeypatch.setattr(lines, "_END_SIZE", 4096)
    monkeypatch.setattr(unpacking, "pieces_of", lambda read: iter(lambda: read(4096), b""))

    def clear_caches(_):
        vocabulary._patterns_for.cache_clear()
        vocabulary._says_nothing.cache_clear()
        sieve._has_a_word.clear()
        sieve._matters.cache_clear()
        keys._read_pair.cache_clear()

    def peak(number):
        log = io.BytesIO("".join(map(FLOODS[flood], range(number))).encode())
        tracemalloc.start()
        for _ in logs.Search(log, on_progress=clear_caches):
            pass
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(20)  # imports and compiles
    assert peak(1500) < 1.5 * peak(500)


PREFIXES = ["[INFO] ", "2026-01-01 10:00:00,123 - INFO - ", "[pod/train-x7/main] ", "node1: ", "[default0]:", "0: "]


@each_log
def test_a_prefix_changes_no_incident(path, tmp_path):
    """grep puts its path before all else, so in a log from grep the prefix comes after that."""
    start = r"(?m)^(?:\S*\.log:(?:\d+:)?)?"
    expected = without_places(answer(path)[0])
    for number, prefix in enumerate(PREFIXES):
        copy = rewritten(path, tmp_path / str(number), partial(re.sub, start, rf"\g<0>{prefix}"))
        assert prefix in files_of(copy)[0].read_text()
        assert without_places(answer(copy)[0]) == expected, prefix


def test_a_folder_with_a_skipped_file_never_gets_a_complete_answer(run):
    write("job/a.log", STEPS)
    assert "not complete" not in run("log job").out
    write("job/b.log", bytes(range(256)) * 9)
    assert "not complete" in run("log job").out


WORDS = st.lists(st.sampled_from(["link", "disk", "queue", "lost", "full", "slow", "rank"]), min_size=2, max_size=5)
WAITED = "Notify wait execute failed, device_id=0, stream_id=2, task_id=5."
TROUBLE = {
    "unknown words": lambda words, **who: host(words, **who),
    "kernel": lambda words, **who: host(f"{FAILED}task_id=2, errcode:1, msg:{words}.", **who),
    "report": lambda words, pid, day, time: f"EZ1001: [PID: {pid}] {day}-{time}.000.001 {words}",
    "exception": lambda words, pid, **_: f"(Worker pid={pid}) ValueError: {words}",
}
PROCESSES = st.tuples(st.sampled_from([*TROUBLE, "waited"]), WORDS.map(" ".join), st.integers(1, 3), st.times())


@settings(max_examples=60)
@given(st.lists(PROCESSES, min_size=1, max_size=6), st.booleans())
def test_no_time_and_no_machine_hides_a_process(tmp_path_factory, processes, is_one_machine):
    """Whatever the guess about runs is, it only orders. And a wait is never first beside a kernel of its run."""
    folder = tmp_path_factory.mktemp("job")
    for pid, (kind, words, day, time) in enumerate(processes, 100):
        who = {"pid": pid, "day": f"2026-01-0{day}", "time": f"{time:%H:%M:%S}"}
        line = host(WAITED, **who) if kind == "waited" else TROUBLE[kind](words, **who)
        write(folder / f"node{0 if is_one_machine else pid}/debug/plog/plog-{pid}_1.log", line)
    found = logs.Search(folder)
    runs = [run for batch in found for run in batch]
    others = [quote for log in found.quoted_logs() for quote in log.error_lines]
    said = {each.cause for each in by_time(runs)} | {each.text for each in others}
    assert [
        words for kind, words, *_ in processes if kind != "waited" and not any(words in (x or "") for x in said)
    ] == []
    for run in runs:
        assert not (run.failures[0].only_waited and any(each.kind == "exception" for each in run.failures))


def test_the_rank_that_differs_is_shown(run):
    row = "|  10.0.0.{0}({0})  |  16666  |  client  | time out |".format
    log = [host(line, pid) for pid in range(100, 140) for line in (WAITED, row(1), row(77 if pid == 131 else 2))]
    assert "10.0.0.77(77)" in run("log", stdin="\n".join(log).encode()).out


def test_a_long_quote_keeps_its_end_and_all_shortens_nothing(run):
    log = host(f"the op has {'many words ' * 300}and no kernel").encode()
    assert ["and no kernel" in run(f"log {flag}", stdin=log).out for flag in ("", "--all")] == [True, True]
    assert ["[...]" in run(f"log {flag}", stdin=log).out for flag in ("", "--all")] == [True, False]


@pytest.mark.parametrize(
    "first", ["EZ1001: the supported list is:", "ERROR: compiling stopped, reason is:[", "TypeError:"]
)
def test_a_quote_goes_on_after_a_colon(first, run):
    text = run("log", stdin=f"{STEPS}{first}\n\nSupportInfo[0] x(DT_FLOAT, ND)\n{STEPS}".encode()).out
    assert ("SupportInfo[0]" in text, "step 0 " in text) == (True, False)


def test_a_device_log_that_was_pasted_is_not_asked_for():
    log = "\n".join([host(f"{FAILED}task_id=2."), device("the entry point is null")])
    assert [(each.fetch, each.quotes) for each in logs.find_incidents(io.StringIO(log))] == [
        (None, ("the entry point is null",))
    ]


def test_a_repeated_error_is_counted_in_full_and_hides_no_code(run):
    log = [host(f"query of sensor {number} failed, ret=5") for number in range(500)]
    assert "(500 lines like this)" in run("log", stdin="\n".join(log).encode()).out
    log.append(host("query of sensor 7 failed, ret=507018"))
    assert [each.api_code for each in logs.find_incidents(io.StringIO("\n".join(log)))] == [507018]


@pytest.mark.parametrize("bar", ["\r 50%|#####     | 5/10", "\b\b\b 50%"])
@pytest.mark.parametrize("position", [0, 1 / 3, 1])
def test_a_long_line_of_progress_bars_hides_nothing(bar, position, tmp_path, monkeypatch):
    for module in (search, chunks):
        monkeypatch.setattr(module, "CHUNK_SIZE", 50_000)
    monkeypatch.setattr(blocks, "MAX_LINE_SIZE", 50_000)
    bars = [bar] * 20_000
    bars.insert(int(position * len(bars)), host(f"{FAILED}task_id=2."))
    log = write(tmp_path / "a.log", f"start\n{''.join(bars)}\n{host(f'{FAILED}task_id=3.')}\n")
    for found in (logs.find_incidents(log, on_processes), logs.find_incidents(io.BytesIO(log.read_bytes()))):
        assert [(each.line, each.task_id) for each in found] == [(2, 2), (3, 3)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "utf-8"])
def test_a_byte_order_mark_decides_the_encoding(encoding, tmp_path):
    text = "\ufeff" + "开始训练一个模型" * 400 + f"\n{FAILED}task_id=2.\n"
    write(tmp_path / "job" / "a.log", text.encode(encoding))
    assert [each.task_id for each in logs.find_incidents(tmp_path / "job")] == [2]


def test_the_output_of_each_host_joins_its_plog(tmp_path):
    """With 320 hosts, quadratic work would not end."""
    for node in range(320):
        line = host(f"{FAILED}task_id=2.")
        write(tmp_path / f"plog/node{node}/debug/plog/plog-7_1.log", line)
        write(tmp_path / f"stdout/node{node}.log", f"{line} kernelName=Op{node}")
    assert {(each.host, each.op) for each in logs.find_incidents(tmp_path)} == {
        (f"node{node}", f"Op{node}") for node in range(320)
    }
