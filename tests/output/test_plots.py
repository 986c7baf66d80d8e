import pytest

from conspect.output.plots import plotting


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")]
)
def test_a_figure_is_saved_by_its_suffix_and_is_the_same_each_time(tmp_path, suffix, start):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        with plotting(path, size=(3, 2)) as axes:
            axes.bar(["$5 or \\nonsense{ $6"], [1])
    assert paths[0].read_bytes().startswith(start)
    assert paths[0].read_bytes() == paths[1].read_bytes()
