"""What a library keeps of categorizing: the set-up, the last table, and people's decisions."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from conspect.errors import InputError
from conspect.indexing.sources import STANDARD_INPUT
from conspect.output.tables import as_row
from conspect.reading.values import KnownIds
from conspect.records import Columns, Source
from conspect.sorting.categories.training_set import category_key, read_names
from conspect.sorting.results import Categorized, Names
from conspect.store.entries import Entries, about, subject_of
from conspect.store.snapshot import Snapshot

CORRECTIONS = "category corrections"  # the topic of entries: a category for each document
LAST_RUN = "last categories"  # the topic of entries: the set-up, categories and answers


@dataclass(frozen=True, slots=True)
class CategorySetup:
    """Examples and names, or a model, in a form that a library can keep for the next run.

    `renamed` takes the key of a category's earlier name to its present one.
    """

    examples: list[str]
    names: dict[str, str]
    using: str | None = None
    label_column: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    known_column: str | None = None
    renamed: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        examples: list[Source],
        names: Names | None,
        label_column: str | None,
        columns: Columns,
        *,
        using: Source | None = None,
        known_column: str | None = None,
    ) -> CategorySetup:
        if using is not None and (examples or names is not None or known_column):
            raise InputError(
                "a model has its own categories. Give `using`, or `examples` and `names`."
            )
        described = {} if names is None else read_names(names)
        if names is not None and not described:
            raise InputError("the list of names is empty. Write one category on each line.")
        paths, model = [os.fspath(path) for path in examples], os.fspath(using) if using else None
        return cls(paths, described, model, label_column, columns.text, columns.id, known_column)

    def __bool__(self) -> bool:
        return bool(self.examples or self.names or self.using or self.known_column)

    @property
    def files(self) -> list[str]:
        return [*self.examples, *([self.using] if self.using else [])]

    def present_name(self, category: str) -> str:
        """What a category is called now."""
        return self.renamed.get(category_key(category), category)

    def with_renamed(self, renames: Mapping[str, str]) -> CategorySetup:
        """The set-up in which these old names, and any before them, stand for the new ones."""
        step = {category_key(old): new for old, new in renames.items()}
        chained = {key: step.get(category_key(name), name) for key, name in self.renamed.items()}
        later = replace(self, renamed=chained | step)
        names: dict[str, str] = {}
        for name, description in self.names.items():
            new = step.get(category_key(name), name)
            names[new] = f"{names.get(new, '')} {description}".strip()
        return replace(later, names=names)


class SortingStore:
    """The table changes only by `remember`, a decision or a renaming: never by being read."""

    def __init__(self, entries: Entries, snapshot: Snapshot) -> None:
        self._entries, self._snapshot = entries, snapshot

    def setup(self) -> CategorySetup:
        kept = self._entries.get(LAST_RUN, "teaching", {"examples": [], "names": {}})
        return CategorySetup(**kept)

    def categories(self) -> list[str]:
        return list(self._entries.get(LAST_RUN, "categories", []))

    def answers(self) -> dict[str, Categorized]:
        """The model's last answers, before corrections. Those of withdrawn documents stay."""
        rows = self._entries.get(LAST_RUN, "answers", [])
        return {row["document"]: Categorized(**row) for row in rows}

    def table(self) -> list[Categorized] | None:
        """Each document's answer or decision, or None if some document has not been sorted."""
        answers = self.answers()
        if any(id not in answers for id in self._snapshot.ids):
            return None
        titles = dict(self._snapshot.catalogue.sql.run("SELECT id, title FROM documents"))
        current = (replace(answers[id], title=titles[id]) for id in self._snapshot.ids)
        return with_corrections(current, self.corrections(), self.categories())

    def remember(
        self, setup: CategorySetup, categories: list[str], answers: Iterable[Categorized]
    ) -> None:
        """Keep a new table, which has learned from all the corrections so far."""
        learned = [{"document": id, "category": name} for id, name in self._typed().items()]
        with self._entries.transaction():
            self._keep(setup, categories, answers)
            self._entries.put(LAST_RUN, "learned", learned)

    def add(self, categories: list[str], answers: Iterable[Categorized]) -> None:
        """Add the answers of documents that have none, and leave the others as they are."""
        with self._entries.transaction():
            every = {answer.document: answer for answer in answers} | self.answers()
            listed = sorted({*self.categories(), *categories}, key=category_key)
            self._keep(self.setup(), listed, every.values())

    def rename(self, old: str, new: str) -> None:
        """Give a category another name, or merge it into the one that has that name."""
        known = {category_key(name): name for name in self.categories()}
        if category_key(old) not in {*known, *map(category_key, self.corrections().values())}:
            raise InputError(f"there is no category {old!r}. Choose from {self._choices()}.")
        if not category_key(new := " ".join(new.split())):
            raise InputError("the new name is empty. Give one.")
        known.pop(category_key(old), None)
        new = known.setdefault(category_key(new), new)

        def name(category: str) -> str:
            return new if category_key(category) == category_key(old) else category

        with self._entries.transaction():
            answers = [
                replace(
                    each,
                    category=name(each.category),
                    runner_up=name(each.runner_up),
                    categories=list(dict.fromkeys(map(name, each.categories))),
                    moved_from=name(each.moved_from),
                )
                for each in self.answers().values()
            ]
            setup = self.setup().with_renamed({old: new, new: new})
            self._keep(setup, [known[key] for key in sorted(known)], answers)

    def forget_examples(self) -> None:
        """Keep the table, and the categories' names for the next run."""
        setup = self.setup()
        names = setup.names or dict.fromkeys(self.categories(), "")
        self._entries.put(LAST_RUN, "teaching", asdict(replace(setup, examples=[], names=names)))

    def corrections(self, setup: CategorySetup | None = None) -> dict[str, str]:
        """Those of documents that are in the library and not hidden, the latest last."""
        present = (self.setup() if setup is None else setup).present_name
        return {id: present(name) for id, name in self._typed().items() if id in self._snapshot}

    def unlearned(self) -> int:
        """How many decisions were made or taken back since the table was."""
        rows, typed = self._entries.get(LAST_RUN, "learned", []), self._typed()
        learned = {row["document"]: row["category"] for row in rows}
        return sum(learned.get(id) != typed.get(id) for id in learned | typed)

    def correct(self, corrections: Mapping[str, str | None]) -> None:
        """Keep all of them or none. A category of None takes a correction back."""
        with self._entries.transaction():
            for id, category in corrections.items():
                self._entries.delete(CORRECTIONS, about(id))
                if category is not None:
                    self._entries.put(CORRECTIONS, about(id), category)

    def checked(
        self, corrections: Mapping[str, str], categories: Iterable[str] | None = None
    ) -> dict[str, str]:
        """Corrections in the categories' own spelling. A typing error must not found a new one."""
        listed = self.categories() if categories is None else list(categories)
        known = {category_key(name): name for name in listed}
        for key, name in self.setup().renamed.items():
            if category_key(name) in known:
                known.setdefault(key, name)
        corrections = self.by_own_ids(corrections)
        absent = [id for id in corrections if id not in self._snapshot]
        if unknown := absent and sorted(set(absent) - self.answers().keys()):
            raise InputError(
                f"a correction is for {unknown[0]!r}, which is no document here. Check its id."
            )
        for id, category in corrections.items():
            if not category.strip() or (known and category_key(category) not in known):
                raise InputError(
                    f"there is no category {category!r} for {id!r}. Choose from "
                    f"{', '.join(listed) or 'any name'}, or first add it to the names or examples."
                )
        return {id: known.get(category_key(name), name.strip()) for id, name in corrections.items()}

    def by_own_ids(self, corrections: Mapping[str, str]) -> dict[str, str]:
        """A table's corrections, under the ids that its numbers stand for."""
        known = KnownIds([*self._snapshot.ids, *self.answers()])
        return {known.meant_by(id): category for id, category in corrections.items()}

    def clear(self) -> None:
        """Delete the table and every decision, also on withdrawn documents. The set-up stays."""
        with self._entries.transaction():
            self.correct(dict.fromkeys(self._typed()))
            self.remember(self.setup(), [], [])

    def _typed(self) -> dict[str, str]:
        return {subject_of(key)[0]: name for key, name in self._entries.items(CORRECTIONS)}

    def _choices(self) -> str:
        return ", ".join(self.categories()) or "those of a sorting"

    def _keep(
        self, setup: CategorySetup, categories: list[str], answers: Iterable[Categorized]
    ) -> None:
        """Standard input cannot be read again, so a later run has only its categories' names."""
        kept = replace(
            setup,
            examples=[str(Path(name).absolute()) for name in setup.examples],
            using=setup.using and str(Path(setup.using).absolute()),
        )
        if STANDARD_INPUT in setup.examples:
            kept = replace(kept, examples=[], names=dict.fromkeys(categories, "") | setup.names)
        self._entries.put(LAST_RUN, "teaching", asdict(kept))
        self._entries.put(LAST_RUN, "categories", categories)
        self._entries.put(LAST_RUN, "answers", list(map(as_row, answers)))


def with_corrections(
    answers: Iterable[Categorized], corrections: Mapping[str, str], categories: Iterable[str]
) -> list[Categorized]:
    """Answers with people's decisions in their place. One for no present category waits."""
    known = {category_key(name): name for name in categories}
    decided = {id: known.get(category_key(name)) for id, name in corrections.items()}
    return [
        as_given(answer, [name]) if (name := decided.get(answer.document)) else answer
        for answer in answers
    ]


def as_given(answer: Categorized, given: list[str]) -> Categorized:
    """An answer that a person has overruled or confirmed."""
    certain = replace(answer, confidence=1.0, margin=1.0, unsure=False, reason="", moved_from="")
    settled = replace(certain, categories=given, given=True)
    if answer.category == given[0]:
        return settled
    return replace(settled, category=given[0], runner_up=answer.category, evidence=[])
