"""Is this text English? Only clear evidence says no, so a short text is."""

import re
from collections.abc import Container

FEWEST_WORDS = 6  # Fewer words cannot tell a language from a list of names.
FEWEST_LETTERS = 12  # The same, for scripts that put no spaces between words.
SAMPLES, SAMPLE_LENGTH = 4, 300  # Spread over the text, so a foreign abstract does not decide.
ENGLISH_SHARE = 0.08  # English prose has about 0.3 of its words in `_ENGLISH`.
FOREIGN_SHARE = 0.12
KNOWN_SHARE = 0.3  # Even a list of technical terms has more of its words in the vocabulary.

_WORD = re.compile(r"(?<![\w./@\\-])[^\W\d_]++(?![\w/@\\]|\.\w)")
_LAST_LATIN_LETTER = "\u024f"

# Both lists hold only words that are rare in the other list's languages.
_ENGLISH_WORDS = """
    the and that with this from have has are were which you they not but what when how their
    there been would will can it its be by or of if she his your our about than these who
"""
_ENGLISH = frozenset(_ENGLISH_WORDS.split())
_FOREIGN_WORDS = """
    der die das und ist nicht ein eine mit von zu den dem auf für sich auch wird sind ich im le
    la les des du et est une un dans que qui pour pas sur au ce il elle nous sont avec de el los
    las y en es por con una del se para su como más pero di che è della sono gli per os da em
    não uma com dos são het een van niet zijn op voor dat och att är på som det og er ikke til
    av för nie się na jest że je jsou ve bir bu için ile yang dan untuk dengan ini ja ei että és
    az hogy și în este của và là
"""
_FOREIGN = frozenset(_FOREIGN_WORDS.split())


def is_english(text: str, vocabulary: Container[str]) -> bool:
    """Judge by script, by function words, and by how many words an English vocabulary has."""
    step = max(SAMPLE_LENGTH, len(text) // SAMPLES)
    sample = " ".join(text[start : start + SAMPLE_LENGTH] for start in range(0, len(text), step))
    written = _WORD.findall(sample)
    words = [word.lower() for word in written]
    english = sum(word in _ENGLISH for word in words)
    foreign = sum(word.lower() in _FOREIGN for word in written if not word.istitle())
    if not sample.isascii():
        letters = "".join(words)
        other_script = sum(letter > _LAST_LATIN_LETTER for letter in letters)
        if len(letters) >= FEWEST_LETTERS and other_script > len(letters) / 2:
            return False
    if len(words) < FEWEST_WORDS or english >= max(foreign, ENGLISH_SHARE * len(words)):
        return True
    if foreign >= max(2, FOREIGN_SHARE * len(words), 2 * english + 1):
        return False
    long_words = [word for word in words if len(word) > 3]
    known = sum(word in vocabulary for word in long_words)
    return len(long_words) < 2 * FEWEST_WORDS or known >= KNOWN_SHARE * len(long_words)
