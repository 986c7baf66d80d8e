import contextlib
import io
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import conspect
from conspect.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

COURSE = Path(__file__).parent.parent / "examples" / "c-course"


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture(autouse=True)
def _no_ambient_library(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # or a command would use, or make, the checkout's `.conspect`
    monkeypatch.delenv("CONSPECT_LIBRARY", raising=False)


@pytest.fixture
def run(monkeypatch):
    """Run the command in this process. It must exit with `code`, unless that is None."""

    def run(*arguments, stdin="", code=0):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            pytest.raises(SystemExit) as ended,
        ):
            main([str(argument) for argument in arguments])
        ran = Ran(ended.value.code or 0, out.getvalue(), err.getvalue())
        assert code is None or ran.code == code, ran.err
        return ran

    return run


@pytest.fixture
def write_records(tmp_path):
    """Write JSON Lines from records, or from a mapping of ids to texts."""

    def write(records, name="records.jsonl"):
        if isinstance(records, dict):
            records = [{"id": id, "text": text} for id, text in records.items()]
        path = tmp_path / name
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write


@pytest.fixture
def library_of(tmp_path, write_records):
    """Make a library, fast unless told otherwise, of records or a mapping of ids to texts."""
    made = []

    def make(records, *, fast=True):
        made.append(conspect.Library(tmp_path / f"library-{len(made)}", jobs=1))
        made[-1].index(write_records(records, f"records-{len(made)}.jsonl"), fast=fast)
        return made[-1]

    yield make
    for library in made:
        library.close()


@pytest.fixture(scope="session")
def _built_course(tmp_path_factory):
    built = {}

    def build(fast):
        if fast not in built:
            built[fast] = tmp_path_factory.mktemp("course") / "library"
            with conspect.Library(built[fast], jobs=1) as library:
                library.index(COURSE, fast=fast)
        return built[fast]

    return build


@pytest.fixture
def course(_built_course, tmp_path):
    """A library of the example course, with embeddings, that the test may change."""
    with conspect.Library(
        shutil.copytree(_built_course(False), tmp_path / "course"), jobs=1
    ) as made:
        yield made


@pytest.fixture
def fast_course(_built_course, tmp_path):
    """The same, made with --fast."""
    with conspect.Library(shutil.copytree(_built_course(True), tmp_path / "fast"), jobs=1) as made:
        yield made
