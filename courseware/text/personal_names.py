"""Compare people's names, whatever their case, accents and order."""

import re
import unicodedata


def name_words(text: str) -> set[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(c for c in letters if not unicodedata.combining(c))
    return set(re.findall(r"[^\W_]+", plain))
