import csv
import random
from pathlib import Path

import pytest

import conspect

CONFERENCE = Path(__file__).parents[2] / "examples" / "conference"
SUBJECTS = {
    "baking": "oven flour yeast dough crust butter sugar loaf pastry recipe kitchen cream",
    "sailing": "mast harbour anchor rudder keel tide sailor deck cabin compass voyage hull",
    "astronomy": "planet orbit comet galaxy telescope nebula star moon eclipse gravity meteor dust",
}


@pytest.fixture(scope="session")
def submissions():
    return CONFERENCE / "submissions.csv"


@pytest.fixture(scope="session")
def tracks():
    return CONFERENCE / "tracks.txt"


@pytest.fixture(scope="session")
def papers(submissions):
    """The rows of the example table, by id."""
    with submissions.open(encoding="utf-8") as lines:
        return {row["ID"]: row for row in csv.DictReader(lines)}


@pytest.fixture(scope="session")
def conference(submissions, tmp_path_factory):
    """The submissions with embeddings. Tests leave no corrections in it."""
    with conspect.Library(tmp_path_factory.mktemp("conference") / "library", jobs=1) as library:
        library.index(submissions)
        yield library


@pytest.fixture
def planted():
    """Make records about three subjects. Each id begins with its subject, which is its label."""

    def make(each, seed=0, subjects=tuple(SUBJECTS), sentences=4):
        chance = random.Random(seed)

        def text(subject):
            words = (chance.sample(SUBJECTS[subject].split(), 3) for _ in range(sentences))
            return " ".join("It is the {} of the {} and the {}.".format(*w) for w in words)

        return [
            {"id": f"{subject}-{seed}-{number:03}", "text": text(subject), "label": subject}
            for subject in subjects
            for number in range(each)
        ]

    return make
