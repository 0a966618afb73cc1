"""Whether a report asserts what it names, by NegEx (Chapman et al., J Biomed Inform 2001;34:301)."""

import re
from collections.abc import Sequence

Span = tuple[int, int]

# These hold a negating word, and deny nothing.
_NOT_A_DENIAL = re.compile(
    r"\b(?:no|without) (?:\w+ ){0,2}(?:change|increase|decrease)\b"
    r"|\b(?:can ?not|not) (?:be )?(?:\w+ly )?(?:exclude|rule)\w*(?: out)?|\bnot (?:\w+ly )?changed"
    r"|\bnot (?:previously|(?:seen|present|visible) (?:on|in|before|previously))|\bwithout (?:\w+ )?contrast"
    r"|\b(?:gram|coag\w*|catalase|oxidase|lactose|receptor|node)[\s-]*neg\w*",
    re.IGNORECASE,
)
_BEFORE = re.compile(
    r"\b(?:no|not|nor|neither|without|negative for|free of|absence of|resolution of|resolved|clear of"
    r"|rather than|rules? out|r/o|to exclude|(?:evaluate|assess|evaluation|screen|screening) for"
    r"|history of|risk of|if|any)\b",
    re.IGNORECASE,
)
# A denial runs along a list, and ends where a new statement begins.
_NEW_STATEMENT = re.compile(
    r"\b(?:but|however|although|though|except|apart from|aside from|other than|there (?:is|are)"
    r"|positive for|and (?:is|shows|contains))\b"
    r"|(?:,|\band\b|\bwith\b|:| - ) ?(?:an? |new |incidental|\d|small |large |stable |recommend|suspicious)",
    re.IGNORECASE,
)
# "No hemorrhage, large vessel occlusion or aneurysm" is one list, to its "or".
_ITEM_OF_A_DENIAL = re.compile(
    r", ?(?:large|small|new) [a-z ,-]{1,60}\b(?:or|nor) [a-z -]{1,40}$", re.IGNORECASE
)
_WITHIN = re.compile(r"\b(?:not|no|negative|non-?reactive)\b", re.IGNORECASE)
# In "MRSA PCR negative" these name the test.
_OF_THE_TEST = (
    r"(?:\s+(?:toxins?|antigen|ag|pcr|naa?t|[dr]na|eia|screen\w*|test\w*|assay|cultures?|swab|stain|smear"
    r"|nares|antibod\w+|ig[gm]|serology|species|spp?\.?|results?|work-?up|study|studies|scan"
    r"|is|was|are|were|remains))*"
)
_AFTER = re.compile(
    r"[\w\s/()-]{0,30}?\b(?:absent|resolved|excluded|ruled out|unlikely|(?:not|no longer) (?:\w+ly )?"
    r"(?:seen|identified|present|detected|isolated|found|visuali[sz]ed|demonstrated|evident"
    r"|needed|required|indicated|recommended|necessary))\b"
    r"|[\w\s]{0,20}(?:[:=]|\s-)\s*(?:none|no|neg(?:ative)?|absent|not \w+|non-?reactive)"
    r"\W*(?:$|seen|identified)"
    rf"|\w*(?:\s+\(?\w+\)?)??{_OF_THE_TEST}[\s(-]*(?:neg(?:ative)?|non-?reactive)\b(?! for)",
    re.IGNORECASE,
)
# With one of these between a name and its denial, it is what is denied: "carcinoma, HER2: negative".
_A_DETAIL = re.compile(
    r"\b(?:with|margins?|nodes?|invasion|metasta\w+|receptors?|er|pr|her-?2|triple|mutations?|genes?"
    r"|mec[ac]|van[ab]|pbp-?2a?|esbl|ctx|kpc|ndm|oxa|vim|resistance|\w+(?:mase|nase|lase))\b",
    re.IGNORECASE,
)
# A panel's "A, B and C not detected". Only a laboratory's verbs count, since a radiologist's
# "lung mass, effusion and pneumothorax not seen" may assert the first.
_BETWEEN_ITEMS = re.compile(rf"{_OF_THE_TEST}(?:, |,? (?:and|or) )", re.IGNORECASE)
_AFTER_A_LIST = re.compile(
    rf"{_OF_THE_TEST}[ :-]+(?:(?:all|both) )?"
    r"(?:not (?:detected|isolated|recovered)|neg(?:ative)?\b(?! for)|non-?reactive)",
    re.IGNORECASE,
)
# A word that finds something. Before a comma, it is of the item that it follows.
_ASSERTS = re.compile(
    r"(?:\b(?:(?<!not )(?:detected|isolated|recovered)|positive|present|identified|grew|grow\w+|shows?|with"
    r"|heavy|moderate|light|scant|many|few|rare|cfu|colonies|susceptible|sensitive|resistant)\b|\d\+)(,)?",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!\b[A-Za-z])(?<!\bsp)(?<!\bspp)(?<!\bstaph)\.(?!\d)|[;\n]", re.IGNORECASE)


def sentences(text: str) -> list[str]:
    """Neither "E. coli" nor "4.6 cm" ends one."""
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def is_denied(sentence: str, start: int, end: int) -> bool:
    """Whether the words from `start` to `end` are said to be absent, gone, or only looked for."""
    sentence = _NOT_A_DENIAL.sub(lambda found: "_" * len(found.group()), sentence)
    if _WITHIN.search(sentence, start, end):
        return True
    for denial in _BEFORE.finditer(sentence, 0, start):
        new = _NEW_STATEMENT.search(sentence, denial.end(), end)
        if new is None or _ITEM_OF_A_DENIAL.match(sentence, new.start()):
            return True
    after = _AFTER.match(sentence, end)
    return bool(after and not (_NEW_STATEMENT.search(after.group()) or _A_DETAIL.search(after.group())))


def denied_as_a_list(sentence: str, alike: Sequence[Span]) -> list[Span]:
    """Of names of one kind, in order, those that stand in a list with its denial after it.

    Any other item ends the list, since "S. aureus, mecA and vanA not detected" has found the first.
    """
    last = next((at for at, (_, end) in enumerate(alike) if _AFTER_A_LIST.match(sentence, end)), 0)
    first = last
    while first and _BETWEEN_ITEMS.fullmatch(sentence, alike[first - 1][1], alike[first][0]):
        first -= 1
    if first == last or any(not found[1] for found in _ASSERTS.finditer(sentence, 0, alike[first][0])):
        return []
    # "A, and B not detected" is two statements, where "A, B, and C" is a list.
    joint = sentence[alike[last - 1][1] : alike[last][0]]
    is_a_list = re.search(r"\b(?:and|or) $", joint) and (last - first > 1 or "," not in joint)
    return list(alike[first : last + 1]) if is_a_list else []
