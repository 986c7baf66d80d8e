"""Is a hyphen at the end of a line part of the word?"""

import re
from collections.abc import Sequence

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")


def mend_hyphens(blocks: Sequence[str], mark: str) -> list[str]:
    return [block.replace(mark, "") for block in blocks]
