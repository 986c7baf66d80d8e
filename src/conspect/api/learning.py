"""The verbs that learn a dictionary, entities or relations, and review and score them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from conspect.api.base import Sources, as_list, without_library
from conspect.api.extraction import NAMES, ExtractionVerbs, Using
from conspect.api.outputs import check_outputs
from conspect.errors import InputError
from conspect.extraction.results import (
    AnnotationKind,
    CurvePoint,
    Decision,
    Entry,
    LabelScore,
    Learned,
    ModelKind,
    Unreached,
)
from conspect.records import Columns, Source
from conspect.verbs import Option, output_file, verb

if TYPE_CHECKING:
    from conspect.extraction.examples.example import Example
    from conspect.extraction.examples.reader import ExampleReader

REPORTS = "learning reports"  # the topic of what `learn` last said of each of the library's models

WordLists = Sources | Mapping[str, Sequence[str]]
Examples = Annotated[
    Source | None,
    Option("A file or folder. Default: the library's annotations.", positional=True, local=True),
]
Annotations = Annotated[
    Source, Option("Annotations, in any format that learn reads.", positional=True, local=True)
]
ModelFile = Annotated[
    Source | None, output_file("The file to write. Default: the library.", "MODEL")
]
ExampleDocuments = Annotated[
    Sources,
    Option(
        "The documents that examples name. Default: the library's.", local=True, metavar="SOURCE"
    ),
]
Roles = Annotated[Sequence[str], Option("Learn only this role, type or column.", flags=("--role",))]
FastRelations = Annotated[bool, Option("Learn relations without the downloaded embedding model.")]
DictionaryFile = Annotated[
    Source, Option("A dictionary's file. Default: the library's.", positional=True, local=True)
]


class LearningVerbs(ExtractionVerbs):
    """Learning from a file of examples into a file, or else from and into the library."""

    @verb
    def learn_dictionary(
        self,
        examples: Examples = None,
        output: ModelFile = None,
        *,
        irrelevant: Annotated[
            Source | None,
            Option(
                "Irrelevant documents. The examples are then relevant ones.",
                local=True,
                metavar="SOURCE",
            ),
        ] = None,
        seeds: Annotated[
            WordLists | None,
            Option(
                "A few words for each class. The examples are then any texts.",
                local=True,
                metavar="FILE",
            ),
        ] = None,
        evidence: Annotated[
            bool, Option("Also learn evidence on fillers and sentences, in a second file.")
        ] = True,
        self_training: Annotated[
            bool, Option("Also learn from the unmarked ones of the documents, or of the library.")
        ] = True,
        documents: ExampleDocuments = (),
        roles: Roles = (),
        columns: Columns | None = None,
    ) -> Learned:
        """Propose a dictionary from wanted strings or marked spans, keeping earlier decisions."""
        from conspect.extraction import learning
        from conspect.extraction.examples.example import Example
        from conspect.extraction.examples.reader import in_order, word_lists

        reader, path = self._reader(documents, roles, columns), self._output(output, "dictionary")
        if seeds is not None and irrelevant is None:
            lists = word_lists(seeds)
            held = (Example(document) for document in ([] if examples else self._documents(())))
            texts = reader.texts(examples) if examples else in_order(held)
            return self._noted(
                learning.dictionary_from_seeds(texts, lists, path, self.workers), reader
            )
        if irrelevant is None:
            marked = self._examples(reader, examples, "role")
        elif examples is not None and seeds is None:
            marked = reader.texts(examples, True) + reader.texts(irrelevant, False)
        else:
            raise InputError(
                "irrelevant documents go with relevant ones. Name those, and no seeds."
            )
        pool = reader.documents() if self_training and (documents or examples is None) else ()
        learned = learning.dictionary(marked, path, self.workers, evidence, pool)
        return self._noted(learned, reader)

    @verb
    def learn_entities(
        self,
        examples: Examples = None,
        output: ModelFile = None,
        *,
        word_lists: Annotated[
            WordLists,
            Option(
                "A list of known names, one a line, or a table of lists.",
                local=True,
                flags=("--words",),
                metavar="FILE",
            ),
        ] = (),
        documents: ExampleDocuments = (),
        roles: Roles = (),
        columns: Columns | None = None,
    ) -> Learned:
        """Train a recognizer of names on BIO files or marked spans, helped by any word lists."""
        from conspect.extraction import learning
        from conspect.extraction.examples import reader as example_files

        reader, path = self._reader(documents, roles, columns), self._output(output, "entities")
        lists = example_files.word_lists(word_lists)
        marked = self._examples(reader, examples, "entity")
        return self._noted(learning.entities(marked, path, self.workers, lists), reader)

    @verb
    def learn_relations(
        self,
        examples: Examples = None,
        output: ModelFile = None,
        *,
        fast: FastRelations = False,
        documents: ExampleDocuments = (),
        columns: Columns | None = None,
    ) -> Learned:
        """Train a classifier of relations on marked pairs. A fast library's own is fast."""
        from conspect.extraction import learning

        reader, path = self._reader(documents, (), columns), self._output(output, "relations")
        marked = self._examples(reader, examples, "relation")
        if examples is None or output is None:
            fast = fast or self.snapshot().chosen_model is None
        return self._noted(learning.relations(marked, path, self.workers, fast), reader)

    @verb
    def last_learned(
        self, model: Annotated[str, Option("One that models lists.")] = "dictionary"
    ) -> Learned | None:
        """What `learn` returned when it last made one of the library's models."""
        if (kept := self.entries.get(REPORTS, model)) is None:
            return None
        kept |= {name: tuple(kept[name]) for name in ("labels", "notes")}
        kept["estimates"] = tuple(LabelScore(**score) for score in kept["estimates"])
        kept["unreached"] = tuple(Unreached(**string) for string in kept["unreached"])
        return Learned(**kept)

    @verb
    def dictionary_entries(self, dictionary: DictionaryFile = "dictionary") -> list[Entry]:
        """A dictionary's entries, in rank order."""
        from conspect.extraction.dictionaries.dictionary_file import entries_of

        return entries_of(self._model(dictionary))

    @verb
    def review(
        self,
        dictionary: DictionaryFile = "dictionary",
        decisions: Annotated[Iterable[Decision], Option("Verdicts on entries.")] = (),
        *,
        cut: Annotated[
            float | None, Option("Drop the undecided entries of lower precision.", least=0, most=1)
        ] = None,
    ) -> list[Entry]:
        """Keep, drop or rename a dictionary's entries, and return those that changed."""
        from conspect.extraction.dictionaries.dictionary_file import decide

        return decide(self._model(dictionary), decisions, cut)

    @verb
    def evaluate_model(
        self,
        examples: Annotations,
        *,
        using: Using = (NAMES,),
        documents: ExampleDocuments = (),
        columns: Columns | None = None,
    ) -> list[LabelScore]:
        """Score a model against annotations that it did not learn from: by label, then overall."""
        from conspect.evaluation.extraction import score_models

        marked = self._reader(documents, (), columns).examples(examples)
        return score_models(self._models(using), marked, self.workers)

    @verb
    def learning_curve(
        self,
        kind: Annotated[ModelKind, Option("The kind of model to learn.", positional=True)],
        examples: Annotations,
        *,
        test: Annotated[
            Source | None,
            Option("Annotations to score. Default: a fifth of the examples.", local=True),
        ] = None,
        sizes: Annotated[
            Sequence[int],
            Option(
                "A number of documents. Default: 10, 20, 50...",
                least=1,
                most_remote=20,
                flags=("--size",),
                metavar="N",
            ),
        ] = (),
        plot: Annotated[
            Source | None, Option("Draw it into a .png, .svg or .pdf.", local=True)
        ] = None,
        fast: FastRelations = False,
        documents: ExampleDocuments = (),
    ) -> list[CurvePoint]:
        """Scores after learning from more and more documents, on `test` or a held-out fifth."""
        from conspect.evaluation import learning_curve as curves
        from conspect.output.plots import check_suffix

        if plot is not None:
            check_suffix(plot)
        check_outputs(self, [plot], [examples, test, *as_list(documents)])
        reader, learn = self._reader(documents, (), None), curves.learner(kind, fast)
        marked = reader.examples(examples)
        sides = (marked, reader.examples(test)) if test else curves.held_out(marked)
        points = curves.learning_curve(learn, *sides, sizes, self.workers)
        if plot is not None:
            curves.draw(points, plot)
        return points

    def _noted(self, learned: Learned, reader: ExampleReader) -> Learned:
        """The result with the reader's notes. That of a library's own model is kept beside it."""
        learned = replace(learned, notes=(*reader.notes, *learned.notes))
        if self.exists and Path(learned.model) == self._kept(learned.kind):
            self.entries.put(REPORTS, learned.kind, asdict(learned))
        return learned

    def _reader(
        self, documents: Sources, roles: Sequence[str], columns: Columns | None
    ) -> ExampleReader:
        from conspect.extraction.examples.reader import ExampleReader

        sources = as_list(documents)
        named = partial(self._documents, sources) if sources or self.exists else tuple
        return ExampleReader(self.workers, named, columns or Columns(), roles)

    def _examples(
        self, reader: ExampleReader, examples: Source | None, kind: AnnotationKind
    ) -> list[Example]:
        from conspect.extraction.examples.accepted import role_examples
        from conspect.extraction.examples.annotations import (
            examples_of,
            read_annotations,
        )

        if examples is not None:
            return reader.examples(examples)
        entries, snapshot = self.entries, self.snapshot()
        if kind == "role":
            marked = role_examples(entries, snapshot)
        else:
            marked = list(examples_of(read_annotations(entries, snapshot), kind))
        if not any(example.spans or example.links for example in marked):
            raise InputError(
                f"the library has no {kind} annotations. Mark some, or name a file of examples."
            )
        return [example.only(reader.roles) for example in marked]

    def _output(self, output: Source | None, kind: ModelKind) -> Path:
        from conspect.extraction.models import check_output

        if output is None and not self.exists:
            raise InputError("there is no library to keep the model in. Name a file as `output`.")
        path = self._kept(kind) if output is None else Path(output)
        check_output(path, kind)
        check_outputs(self, [path])
        return path


learn_dictionary = without_library(LearningVerbs, LearningVerbs.learn_dictionary)
learn_entities = without_library(LearningVerbs, LearningVerbs.learn_entities)
learn_relations = without_library(LearningVerbs, LearningVerbs.learn_relations)
dictionary_entries = without_library(LearningVerbs, LearningVerbs.dictionary_entries)
review = without_library(LearningVerbs, LearningVerbs.review)
evaluate_model = without_library(LearningVerbs, LearningVerbs.evaluate_model)
learning_curve = without_library(LearningVerbs, LearningVerbs.learning_curve)
