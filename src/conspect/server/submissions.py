"""Where sorting is done: on the library's own documents, or on uploaded submissions.

Submissions have a library of their own, inside the served one. No route that a learner can use
opens it, and its documents change nobody's searches.
"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from conspect.library import Library

Of = Annotated[
    Literal["submissions", "library"],
    Field(description="The library's own documents, or the uploaded submissions."),
]


def examples_folder(library: Library) -> Path:
    """Where the uploaded examples of categories are kept."""
    return library.path / "examples"


def uploaded_examples(library: Library) -> list[Path]:
    """That folder as a list of sources, which is empty if nothing was uploaded."""
    return [folder] if (folder := examples_folder(library)).exists() else []
