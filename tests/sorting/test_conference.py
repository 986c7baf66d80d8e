"""Desk checks, slots and the programme."""

import random
from itertools import combinations, product

import numpy as np
import openpyxl
import pytest

import conspect
from conspect.numeric import unit
from conspect.sorting.conference.papers import Paper
from conspect.sorting.conference.scheduling import FREE, Scheduler
from conspect.sorting.conference.slots import Slot, read_slots

CLEAN = """Day,Start,End,Room,Talks
2027-06-01,11:00,12:30,A,4
2027-06-01,11:00,12:30,B,4
2027-06-01,14:00,15:30,A,4
2027-06-01,14:00,15:30,B,4
2027-06-02,09:00,10:30,A,4
2027-06-02,09:00,10:30,B,4
"""
ORIGINAL = (
    "Robotic manipulation needs the positions of a robot's joints. Industrial arms sense them "
    "precisely, but inexpensive arms often cannot. We train a network that estimates every joint "
    "angle from a single external camera image, and measure its accuracy on a cheap six-axis arm."
)
REWORDED = (
    "To manipulate objects, a robot must know where its joints are. Costly factory arms have exact "
    "sensors for this, which low-cost arms lack. Our neural model recovers all joint angles from "
    "one outside camera frame, and we report how accurate it is on an inexpensive robot arm."
)


@pytest.fixture
def slots(tmp_path):
    def write(text=CLEAN):
        (tmp_path / "slots.csv").write_text(text, encoding="utf-8")
        return tmp_path / "slots.csv"

    return write


@pytest.fixture
def decided(planted):
    """Eight accepted papers on each of three subjects, and one rejected. Ada gives three talks."""
    records = [
        record | {"decision": "reject" if record["id"].endswith("008") else "Accept (Oral)"}
        for record in planted(9)
    ]
    for n, record in enumerate(records):
        record["authors"] = "Ada Byron and Bo Li" if n % 9 == 0 else f"Author{n} Name"
    return records


def subjects(session):
    return {id.split("-")[0] for id in session.documents}


def test_desk_checks(papers, write_records):
    records = [
        {"id": id, "title": row["Title"], "text": row["Abstract"]} for id, row in papers.items()
    ]
    added = [
        ("1", "Visual proprioception for cheap robots", ORIGINAL),
        ("2", "Estimating a robot arm's joints by camera", REWORDED),
        (
            "3",
            "DETECTING route leaks in BGP.",
            "Wheat yields depend on rain, soil and the seed sown.",
        ),
        ("4", "One idea", "TBD"),
        ("5", "Another idea", "TBD"),
        ("10", "A third", "The abstract will be added before the deadline, we promise it."),
    ]
    source = write_records(records + [dict(zip(records[0], each, strict=True)) for each in added])
    assert [(flag.concern, flag.documents) for flag in conspect.desk_check(source)] == [
        ("same_text", ["129", "135"]),
        ("same_title", ["3", "104"]),
        ("paraphrase", ["1", "2"]),
        *(("placeholder", [id]) for id in ("4", "5", "10")),
    ]
    assert [group.documents for group in conspect.duplicates(source)] == [["129", "135"]]


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        (
            "Our slots\n\nDATE;Time;Location;Papers\n1 June 2027;11.00 - 12.30;A;4\n;;B;4\n;;;\n"
            ";2:00–3:30;A;4\n;;B;4,0\n2 June 2027;9:00-10:30;A;4 talks\n;;B;4\n",
            None,
        ),
        (
            'Room,Day,From,To,Capacity\n"A; B",2027-06-02,9 am,10:30 a.m.,200\n'
            "B|a.,46539,11h,12h30,80\nA;B,2027-06-01,2:00 PM,15:30:00,80\n",
            20,
        ),
        (
            "Start\tEnd\tA\tB\n2027-06-01 11:00\t2027-06-01 12:30\t4\t4\n"
            "2027-06-01T14:00:00\t15:30\t4\t4\n2027-06-02 09:00\t10:30\t4\t4\n",
            None,
        ),
    ],
)
def test_slots_as_people_save_them(slots, text, minutes):
    assert read_slots(slots(text), minutes) == read_slots(slots(), None)


@pytest.mark.parametrize("days", [("15/03/2027", "02/03/2027"), ("03/15/2027", "03/02/2027")])
def test_one_date_settles_how_the_others_are_read(slots, days):
    read = read_slots(slots("Day,Start,Talks\n{},9:00,4\n{},9:00,4\n".format(*days)), None)
    assert [slot.day for slot in read] == ["2027-03-02", "2027-03-15"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2027-06-01,12:00,13:00,A,4", "lines 2 and 8, use A at the same time"),
        ("2027-06-03,25:00,26:00,A,4", "line 8, has the time 25:00"),
        ("2027-06-03,11:00,10:00,A,4", "not after 11:00"),
        ("2027-06-03,11:00,12:00,A,many", "'many' talks"),
        ("2027-06-03,11:00,12:00,A,", "line 8, has no number of talks"),
    ],
)
def test_a_bad_slot_is_named(slots, row, message):
    with pytest.raises(conspect.InputError, match=message):
        read_slots(slots(CLEAN + row), None)


def test_sessions_are_full_on_one_subject_and_unlike_in_parallel(library_of, decided, slots):
    sessions = library_of(decided).programme(slots())
    assert [len(each.documents) for each in sessions] == [4] * 6
    assert not any(id.endswith("008") for each in sessions for id in each.documents)
    assert len({each.title for each in sessions}) == 6
    for one, other in zip(sessions[::2], sessions[1::2], strict=True):
        assert len(subjects(one)) == len(subjects(other)) == 1
        assert subjects(one) != subjects(other)
        assert not {*one.speakers} & {*other.speakers}


@pytest.mark.parametrize("seed", range(25))
def test_a_programme_is_found_whenever_brute_force_finds_one(seed):
    chance = random.Random(seed)
    times = [("09:00", "10:00"), ("09:00", "10:00"), ("09:30", "11:00"), ("10:00", "11:00")]
    slots = [Slot("", *time, str(n), chance.randint(1, 2), "") for n, time in enumerate(times)]
    speakers = chance.choices("abc", k=min(sum(slot.talks for slot in slots), chance.randint(3, 6)))
    papers = [Paper(str(n), "", (), name, True, None, "") for n, name in enumerate(speakers)]

    def is_sound(placed):
        talks = combinations(zip(speakers, (slots[at] for at in placed), strict=True), 2)
        return all(placed.count(at) <= slot.talks for at, slot in enumerate(slots)) and not any(
            one == other and a != b and a.start < b.end and b.start < a.end
            for (one, a), (other, b) in talks
        )

    view = unit(np.random.default_rng(seed).standard_normal((len(papers), 4)))
    scheduler, free = Scheduler(slots, papers, view), np.full(len(papers), FREE)
    if any(map(is_sound, product(range(4), repeat=len(papers)))):
        assert is_sound(scheduler.plan(free).tolist())
    else:
        with pytest.raises(conspect.InputError, match="two rooms at once"):
            scheduler.plan(free)


def test_edits_last_through_new_papers_and_new_slots(library_of, decided, slots, write_records):
    library = library_of(decided)
    first = library.programme(slots())
    assert library.programme() == first
    ada = next(s for s in first if "Ada Byron" in s.speakers)
    beside = next(s for s in first if s is not ada and (s.day, s.start) == (ada.day, ada.start))
    paper = next(id for id in ("baking-0-000", "sailing-0-000") if id not in ada.documents)
    moved = library.move(paper, beside.session, position=1)[beside.session - 1]
    assert moved.documents == [paper, *beside.documents]
    assert moved.problems == [
        "5 talks in a slot for 4.",
        f"Ada Byron also speaks in session {ada.session}, at the same time.",
    ]
    edited = library.rename_session(beside.session, "Mine")

    decided[8]["decision"] = "accept"
    library.index(write_records(decided, "records-1.jsonl"))
    with conspect.Library(library.path) as reopened:
        grown = reopened.programme()
    assert [[id for id in s.documents if id != "baking-0-008"] for s in grown] == [
        s.documents for s in edited
    ]
    assert sum(len(s.documents) for s in grown) == 25
    replanned = library.programme(slots(CLEAN + "2027-05-31,09:00,10:00,A,4"))
    kept = replanned[beside.session]
    assert (kept.title, kept.documents, kept.problems[1:]) == ("Mine", moved.documents, [])


def test_where_chooses_the_papers_of_clusters_and_programmes(
    run, library_of, decided, slots, tmp_path
):
    library, book = library_of(decided), tmp_path / "programme.xlsx"
    (rejected,) = library.cluster(where="decision=reject", k=1)
    assert len(rejected.documents) == 3
    command = ("programme", "--library", library.path, "--slots", slots())
    assert "hold 24 talks, and there are 27" in run(*command, "--where", "decision~e", code=1).err
    run(*command, "--where", "label=baking", "-o", book)
    header, *rows = openpyxl.load_workbook(book).active.values
    assert sorted(row[header.index("paper")] for row in rows) == [r["id"] for r in decided[:9]]
    assert [len(each.documents) for each in library.programme()] == [3, 3, 3, 0, 0, 0]
