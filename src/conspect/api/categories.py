"""The verbs that put documents into a user's own categories."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Unpack

from conspect.api.base import as_list, without_library
from conspect.api.outputs import check_outputs
from conspect.api.sorting import (
    Folders,
    LabelColumn,
    OutputTable,
    ReadingOptions,
    SortingBase,
    ToSort,
)
from conspect.errors import InputError
from conspect.output.files import check_folder
from conspect.output.tables import check_table
from conspect.records import Columns, Source
from conspect.sorting.results import (
    Categorized,
    CategoryMethod,
    CategoryScores,
    CategoryWeighting,
    LastSorted,
    LearnedCategories,
    Names,
    Pattern,
)
from conspect.verbs import OneDocument, Option, Sources, count, output_file, verb

if TYPE_CHECKING:
    from conspect.sorting.categories.stored import SortingStore

_EXAMPLES = "A folder for each category, or records with a label."

ExampleSources = Annotated[Sources, Option(_EXAMPLES, local=True, positional=True)]
CategoryNames = Annotated[
    Names | None,
    Option(
        "A `name: description` on each line, or such a table.",
        local=True,
        plain=Source,
        metavar="FILE",
    ),
]
ChosenMethod = Annotated[CategoryMethod, Option("auto is the best measured.")]
ChosenWeighting = Annotated[CategoryWeighting, Option("For the methods auto and knn.")]


class CategoryVerbs(SortingBase):
    """Categories. `names` is a file, a list of names, or a mapping of names to descriptions."""

    @verb
    def categorize(
        self,
        *sources: ToSort,
        examples: Annotated[Sources, Option(_EXAMPLES, local=True, metavar="SOURCE")] = (),
        names: CategoryNames = None,
        using: Annotated[
            Source | None, Option("From `learn categories`.", local=True, metavar="MODEL")
        ] = None,
        method: ChosenMethod = "auto",
        weighting: ChosenWeighting = "auto",
        multiple: Annotated[bool, Option("Allow several categories each.")] = False,
        sure: Annotated[
            float | None, Option("Flag answers below this confidence (about 0.8).", least=0, most=1)
        ] = None,
        label_column: LabelColumn = None,
        known_column: Annotated[
            str | None,
            Option("A column of the documents that has some of their categories.", metavar="NAME"),
        ] = None,
        keep: Annotated[
            bool, Option("Keep the stored table: apply corrections, and sort only new documents.")
        ] = False,
        corrections: Annotated[
            Source | None,
            Option("An earlier output, with `correction` filled in.", local=True, metavar="FILE"),
        ] = None,
        output: OutputTable = None,
        folders: Folders = None,
        save: Annotated[
            Source | None, Option("Keep the model.", local=True, metavar="MODEL")
        ] = None,
        **reading: Unpack[ReadingOptions],
    ) -> list[Categorized]:
        """A category for each document of the sources, or else of the library.

        A library learns from its corrections too, and stores the result. Given no `examples`,
        `names` or model to be `using`, it sorts by those of its last run.
        """
        from conspect.sorting import delivery
        from conspect.sorting.categories.categorizing import Categorization
        from conspect.sorting.categories.stored import CategorySetup, SortingStore
        from conspect.sorting.categories.training import ClassifierSettings

        columns = reading.get("columns", Columns())
        setup = CategorySetup.of(
            as_list(examples), names, label_column, columns, using=using, known_column=known_column
        )
        if keep and (setup or sources or self.for_learner):
            raise InputError("`keep` gives the library's stored table. Leave out what sorts anew.")
        settings = ClassifierSettings(method, weighting, self._embedding(reading))
        check_table(output)
        check_folder(folders)
        files = (setup if setup or sources else self._sorting_store().setup()).files
        read = [*as_list(*sources), *files, names, corrections if sources else None]
        check_outputs(self, [output, save], read, corrections)
        with self._opened(sources, reading) as (library, collection):
            store = SortingStore(library.entries, collection.snapshot)
            run = Categorization(collection, store, setup, settings, reading.get("on_skip"))
            if corrections is not None:
                run.take_corrections(corrections)
            remember = not (sources or self.for_learner)
            answers = (
                run.keep(multiple, sure) if keep else run.sort(multiple, sure, remember=remember)
            )
            if save is not None:
                run.model.save(save)
            if output is not None:
                delivery.write_rows(
                    output, collection.snapshot, delivery.category_rows(answers, multiple)
                )
            if folders is not None:
                delivery.copy_into(folders, collection.snapshot, delivery.category_folders(answers))
            return answers

    @verb
    def correct(
        self,
        document: OneDocument,
        category: Annotated[str | None, Option("The category that it is in.", positional=True)],
    ) -> str:
        """Say which category a document is in, or with None take that back. Returns its id."""
        from conspect.store.selection import select_one

        store, id = self._sorting_store(), select_one(self.snapshot(), document)
        if category is None:
            store.correct({id: None})
        else:
            store.correct(store.checked({id: category}))
        return id

    @verb
    def rename_category(
        self,
        old: Annotated[str, Option("Its present name.", positional=True)],
        new: Annotated[str, Option("Its new name, or the category to join.", positional=True)],
    ) -> list[str]:
        """Rename a category, with its decisions. No document moves. Returns the categories."""
        self._sorting_store().rename(old, new)
        return self.categories()

    @verb
    def corrections(self) -> dict[str, str]:
        """The category that `correct` gave each document."""
        return self._sorting_store().corrections()

    @verb
    def categories(self) -> list[str]:
        """The categories that the library was last sorted into."""
        return self._sorting_store().categories()

    def last_sorted(self) -> LastSorted:
        """The set-up and the table that `categorize` kept. Nothing is sorted anew."""
        store = self._sorting_store()
        setup = store.setup()
        columns = setup.label_column, setup.text_column, setup.known_column
        return LastSorted(setup.names, *columns, store.table(), store.unlearned())

    @verb
    def learn_categories(
        self,
        *examples: ExampleSources,
        output: Annotated[Source, output_file("The file to write.", "MODEL")],
        names: CategoryNames = None,
        method: ChosenMethod = "auto",
        weighting: ChosenWeighting = "auto",
        label_column: LabelColumn = None,
        **reading: Unpack[ReadingOptions],
    ) -> LearnedCategories:
        """Write a model that `categorize` can use anywhere. Records without a label help it too."""
        from conspect.sorting.categories.categorizing import training_set_of
        from conspect.sorting.categories.stored import CategorySetup
        from conspect.sorting.categories.training import ClassifierSettings, learn

        sources = as_list(*examples)
        setup = CategorySetup.of(sources, names, label_column, reading.get("columns", Columns()))
        settings = ClassifierSettings(method, weighting, self._embedding(reading))
        check_outputs(self, [output], [*sources, names])
        training_set = training_set_of(setup, self.workers, reading.get("on_skip"))
        model = learn(training_set, settings, self.workers)
        model.save(output)
        accuracy = model.classifier.calibration.accuracy
        return LearnedCategories(
            os.fspath(output), method, model.categories, len(training_set.examples), accuracy
        )

    @verb
    def patterns(
        self,
        model: Annotated[
            Source, Option("A model of the patterns method.", local=True, positional=True)
        ],
        n: Annotated[int, count("Patterns for each category.")] = 10,
        *,
        category: Annotated[str | None, Option("Only this category's.")] = None,
    ) -> list[Pattern]:
        """The best `n` closed sequential patterns of each category of a `patterns` model."""
        from conspect.sorting.categories.classifier import CategoryModel

        return CategoryModel.load(model).best_patterns(n, category)

    @verb
    def evaluate_categories(
        self,
        *examples: ExampleSources,
        names: CategoryNames = None,
        methods: Annotated[
            Sequence[CategoryMethod],
            Option("Repeat to compare.", flags=("--method",), alias="method", metavar="NAME"),
        ] = ("auto",),
        weighting: ChosenWeighting = "auto",
        folds: Annotated[int, Option("Parts to hold out in turn.", least=2, most_remote=20)] = 5,
        label_column: LabelColumn = None,
        plot: Annotated[
            Source | None,
            Option(
                "Draw the first method's confusions (.png, .svg or .pdf).",
                local=True,
                metavar="FILE",
            ),
        ] = None,
        **reading: Unpack[ReadingOptions],
    ) -> list[CategoryScores]:
        """Cross-validate each method on the examples."""
        from conspect.evaluation.sorting import cross_validate
        from conspect.sorting.categories.categorizing import training_set_of
        from conspect.sorting.categories.stored import CategorySetup
        from conspect.sorting.categories.training import ClassifierSettings

        sources = as_list(*examples)
        if not sources or not methods:
            raise InputError("there is nothing to score. Name labelled examples, and a method.")
        if plot is not None:
            from conspect.output.plots import check_suffix

            check_suffix(plot)
        check_outputs(self, [plot], [*sources, names])
        all_settings = [
            ClassifierSettings(method, weighting, self._embedding(reading)) for method in methods
        ]
        setup = CategorySetup.of(sources, names, label_column, reading.get("columns", Columns()))
        training_set = training_set_of(setup, self.workers, reading.get("on_skip"))
        scores = [
            cross_validate(training_set, settings, folds, self.workers) for settings in all_settings
        ]
        if plot is not None:
            from conspect.sorting.pictures import draw_confusion

            draw_confusion(plot, scores[0])
        return scores

    def _sorting_store(self) -> SortingStore:
        from conspect.sorting.categories.stored import SortingStore

        return SortingStore(self.entries, self.snapshot())


categorize = without_library(CategoryVerbs, CategoryVerbs.categorize)
learn_categories = without_library(CategoryVerbs, CategoryVerbs.learn_categories)
