"""Which language is a text in? Only clear evidence says that it is not English."""

import re
import threading
from functools import cache
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import DTypeLike, NDArray

from conspect.caches import kept
from conspect.language.languages import CODE, ENGLISH, UNKNOWN, Language, language

FEWEST_WORDS = 6  # Fewer words cannot tell a language from a list of names.
FEWEST_LETTERS = 12  # The same, for scripts that put no spaces between words.
SAMPLES, SAMPLE_LENGTH = 4, 300  # Spread over the text, so a foreign abstract does not decide.
ENGLISH_SHARE = 0.08  # English prose has about 0.3 of its words in `_ENGLISH`.
FOREIGN_SHARE = 0.12
KNOWN_SHARE = 0.3  # Even a list of technical terms has more of its words in the vocabulary.
WIDE_LETTERS = 3  # Latin letters that say as much as a character of Chinese, Japanese or Korean
OWN_SCRIPT = 0.1  # kana or Hangul for each Han character; Chinese that quotes them has fewer
LEAST_CONFIDENCE = 0.3  # of the detector; lists of names and numbers get less
SURE = 0.9  # the confidence that is needed where nothing else speaks for a language
FEWEST_STOP_WORDS = 2  # different ones; a single `de` or `os` may be a variable
PLAIN_ENGLISH = 150  # characters for each "the", at most, in a text that needs no closer look

_WORD = re.compile(r"(?<![\w./@\\-])[^\W\d_]++(?![\w/@\\]|\.\w)")
_ASCII_WORD = re.compile(_WORD.pattern, re.ASCII)  # which needs no look-up for each character
_WIDE_SCRIPTS = (r"[\u3400-\u9fff]+", r"[\u3041-\u30fa]+", r"[\uac00-\ud7af]+")  # slow to compile
_LAST_LATIN_LETTER, _FIRST_WIDE_LETTER = "\u024f", "\u2e80"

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
_TELLING = _ENGLISH | _FOREIGN


def detect(text: str) -> Language:
    """A text's language. py3langid names it, but is slow, so it is asked last."""
    if _is_plainly_english(text) or is_english(text):
        return ENGLISH
    if code := _by_script(sample := _sample(text)):
        return language(code)
    if (code := _named(sample, LEAST_CONFIDENCE)) and _is_prose(sample, language(code)):
        return language(code)
    return UNKNOWN if in_other_script(sample) else ENGLISH


def in_other_script(text: str) -> bool:
    """Whether most of a text is in letters that are not Latin."""
    if text.isascii():
        return False
    letters = list(filter(str.isalpha, text))
    other = [letter for letter in letters if letter > _LAST_LATIN_LETTER]
    wide = sum(letter >= _FIRST_WIDE_LETTER for letter in other)
    return len(other) + (WIDE_LETTERS - 1) * wide > len(letters) - len(other)


def is_english(text: str) -> bool:
    """Judge by script, by function words, and by how many words an English vocabulary has."""
    sample = _sample(text)
    written = (_ASCII_WORD if sample.isascii() else _WORD).findall(sample)
    words = list(map(str.lower, written))
    if len(letters := "".join(words)) >= FEWEST_LETTERS and in_other_script(letters):
        return False
    if len(words) < FEWEST_WORDS:
        return True
    english = sum(map(_ENGLISH.__contains__, words))
    foreign = sum(map(_FOREIGN.__contains__, map(str.lower, filterfalse(str.istitle, written))))
    if english >= max(foreign, ENGLISH_SHARE * len(words)):
        return True
    if foreign >= max(2, FOREIGN_SHARE * len(words), 2 * english + 1):
        return False
    long_words = [word for word in words if len(word) > 3]
    if len(long_words) < 2 * FEWEST_WORDS:
        return True
    return sum(map(_vocabulary().__contains__, long_words)) >= KNOWN_SHARE * len(long_words)


def _is_plainly_english(text: str) -> bool:
    """A quick look, which spares most texts of an English library the closer one."""
    if text.count(" the ") * PLAIN_ENGLISH > len(text):
        return True
    words = _sample(text).lower().split() if text.isascii() else []
    telling = list(filter(_TELLING.__contains__, words))
    english = sum(map(_ENGLISH.__contains__, telling))
    return english > max(ENGLISH_SHARE * len(words), len(telling) - english)


def _named(text: str, least_confidence: float) -> str | None:
    """The language that the detector names, unless it is English."""
    with _loading:
        detector = _detector()
    code, confidence = detector.classify(text)
    is_foreign = confidence >= least_confidence and code not in ("en", "zxx")  # zxx: no language
    return code if is_foreign else None


def _is_prose(sample: str, spoken: Language) -> bool:
    """The detector also names a language for identifiers, markup and gene sequences.

    Those have neither its letters nor its stop words, and seldom convince without their repeats.
    """
    if not "".join(written := _WORD.findall(sample)).isascii():
        return True
    words = dict.fromkeys(word for word in written if word.islower() or word.istitle())
    stop_words = spoken.stop_words.intersection(map(str.lower, words))
    return len(stop_words) >= FEWEST_STOP_WORDS or bool(_named(" ".join(words), SURE))


def _by_script(sample: str) -> str | None:
    """Chinese, Japanese or Korean, if the text is mostly in their scripts. All three use Han."""
    han, kana, hangul = (len("".join(re.findall(script, sample))) for script in _WIDE_SCRIPTS)
    if han + kana + hangul < max(len(sample) / (2 * WIDE_LETTERS), FEWEST_LETTERS):
        return None
    return "zh" if max(kana, hangul) < OWN_SCRIPT * han else "ja" if kana > hangul else "ko"


def _sample(text: str) -> str:
    if len(text) <= SAMPLE_LENGTH:
        return text
    step = max(SAMPLE_LENGTH, len(text) // SAMPLES)
    return " ".join([text[start : start + SAMPLE_LENGTH] for start in range(0, len(text), step)])


@cache
def _vocabulary() -> frozenset[str]:
    lexicon = Path(__file__).with_name("weights") / "2" / "lexicon.json"
    return frozenset(orjson.loads(lexicon.read_bytes())["vocabulary"])


@cache
def _detector() -> Any:
    """py3langid takes most of a second to unpack its model, so the tables are kept unpacked."""
    from py3langid import __version__, langid

    packed = cache(_packed_detector)

    def table(name: str, kind: DTypeLike) -> NDArray[Any]:
        def unpack() -> bytes:
            return np.asarray(getattr(packed(), name), kind).tobytes()

        return np.frombuffer(kept(f"py3langid-{__version__}-{name}", unpack), kind)

    codes = table("nb_classes", CODE).astype(str).tolist()
    weights = table("nb_ptc", np.float16).reshape(-1, len(codes))
    moves, rows, features = (table(f"tk_{n}", np.int32).data for n in ("nextmove", "row", "output"))
    priors = table("nb_pc", np.float32)
    return langid.LanguageIdentifier(weights, priors, codes, moves, features, True, tk_row=rows)


def _packed_detector() -> Any:
    """Without dialects and creoles, for which it often takes their larger neighbours."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detector.set_languages([code for code in detector.labels if len(code) == 2 or code == "zxx"])
    return detector


_loading = threading.Lock()
