import os

import pytest

from conspect.reading.folders import walk


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("Words.")


def test_similar_names_stay_apart_in_sorted_order(tmp_path):
    names = ["README.md", "a b.md", "a_b.md", "deep/er/x.md", "readme.md", "🐘.md"]
    fill(tmp_path, *reversed(names))
    if len(list(tmp_path.iterdir())) < len(names):
        pytest.skip("this file system ignores case")
    assert [found.name for found in walk(tmp_path)] == names


def test_clutter_loops_and_libraries_are_passed_over(tmp_path):
    source = tmp_path / "source"
    fill(source, "a/kept.md", ".git/HEAD", "node_modules/x.md", "~$draft.docx", ".hidden.md")
    fill(source, "mine/library.sqlite", "mine/notes.txt")
    fill(tmp_path, "outside.md", "elsewhere/linked.md")
    (source / "a" / "loop").symlink_to(source)
    (source / "up").symlink_to(tmp_path)
    (source / "self").symlink_to(source / "self")
    (source / "link").symlink_to(tmp_path / "elsewhere")
    assert [found.name for found in walk(source)] == ["a/kept.md", "link/linked.md"]


def test_a_file_is_its_own_source(tmp_path):
    fill(tmp_path, ".named.md")
    (found,) = walk(tmp_path / ".named.md")
    assert (found.path, found.name, found.size) == (tmp_path / ".named.md", ".named.md", 6)


def test_what_cannot_be_read_is_reported(tmp_path):
    (tmp_path / "broken.md").symlink_to(tmp_path / "gone")
    os.mkfifo(tmp_path / "pipe.txt")
    assert [(skipped.source, skipped.cause) for skipped in walk(tmp_path)] == [
        (str(tmp_path / "broken.md"), "unreadable"),
        (str(tmp_path / "pipe.txt"), "unreadable"),
    ]
