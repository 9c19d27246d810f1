"""Find a delimiter, such as BEGIN HIDDEN TESTS, that is nearly right, and so hides nothing."""

import re
from difflib import SequenceMatcher
from itertools import takewhile

from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions
from traitlets.config import Config

STEPS = {ClearSolutions: "solution", ClearHiddenTests: "test", ClearMarkScheme: "mark_scheme"}
SYNONYMS = {"START": "BEGIN", "BEGINNING": "BEGIN"}


class Delimiters:
    def __init__(self, config: Config) -> None:
        self._pairs: list[list[str]] = []
        self._spellings: dict[str, str] = {}  # the right one, by each that a line may aim at
        for step, kind in STEPS.items():
            names = [f"{end}_{kind}_delimeter" for end in ("begin", "end")]
            self._pairs.append([getattr(step(config=config), name) for name in names])
            for name, right in zip(names, self._pairs[-1]):
                self._spellings |= {right: right, step.class_traits()[name].default(): right}

    @property
    def of_hidden_tests(self) -> list[str]:
        return self._pairs[list(STEPS).index(ClearHiddenTests)]

    def hidden_lines(self, source: str) -> set[int]:
        """The numbers of the lines that are hidden tests, counted from 1."""
        (begin, end), found, is_inside = self.of_hidden_tests, set(), False
        for number, line in enumerate(source.split("\n"), start=1):
            is_inside = begin in line or (is_inside and end not in line)
            if is_inside:
                found.add(number)
        return found

    def are_in(self, text: str) -> bool:
        return any(delimiter in text for pair in self._pairs for delimiter in pair)

    def fault_in(self, source: str, cell_type: str) -> str:
        """What is wrong with a cell's delimiters, in words that follow the cell's name."""
        lines = source.split("\n")
        for line in (line for line in lines if not self.are_in(line)):
            is_code = cell_type == "code" and not line.lstrip().startswith("==")
            remark = "".join(line.partition("#")[1:]) if is_code else line
            for spelling, right in self._spellings.items():
                if _is_near(remark, spelling):
                    return (
                        f"has a misspelt delimiter: `{line.strip()}`. Write {right} exactly, "
                        "or reword the line if it is not meant to hide anything."
                    )
        for begin, end in self._pairs:  # nbgrader itself notices a missing end
            if sum(end in line and begin not in line for line in lines) > source.count(begin):
                return f"has {end} with no {begin} above it, so what it ends would reach students."
        return ""


def _is_near(line: str, delimiter: str) -> bool:
    """Whether a line is meant as this delimiter. One in capitals may be further from it."""
    words, wanted = _words(line), [word.upper() for word in _words(delimiter)]
    loud = list(takewhile(str.isupper, words))
    loud = [word for word in loud if word != "OF" or loud[0] == "END"]  # END OF is a comment
    if not words or not wanted:
        return False
    if len(loud) < 2 and not (loud and loud == words):
        return _is_like([word.upper() for word in words], wanted, 1)
    is_cut_short = line.strip().startswith(("##", "==")) and _are_akin(loud, wanted)
    starts = (loud, loud[: len(wanted)])
    is_like = any(_is_like(start, wanted, 2) for start in starts)
    return is_like or is_cut_short or sorted(loud) == sorted(wanted)


def _is_like(words: list[str], wanted: list[str], typos: int) -> bool:
    typed, right = "".join(words), "".join(wanted)
    matched = sum(block.size for block in SequenceMatcher(None, typed, right).get_matching_blocks())
    is_mistyped = max(len(typed), len(right)) - matched <= min(len(right) // 6, typos)
    is_whole = len(words) == len(wanted)
    return (is_mistyped and typed[0] in right[:2]) or (is_whole and _are_akin(words, wanted))


def _are_akin(words: list[str], wanted: list[str]) -> bool:
    """Whether both open or both close a region, and name it alike but for words' endings."""
    if len(words) < 2 or SYNONYMS.get(words[0], words[0]) != SYNONYMS.get(wanted[0], wanted[0]):
        return False
    stems = {word.removesuffix("ING").removesuffix("S") for word in wanted[1:]}
    return all(word.removesuffix("ING").removesuffix("S") in stems for word in words[1:])


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text)
