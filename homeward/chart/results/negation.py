"""Whether a report asserts what it names, by NegEx (Chapman et al., J Biomed Inform 2001;34:301)."""

import re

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
_AFTER = re.compile(
    r"[\w\s/()-]{0,30}?\b(?:absent|resolved|excluded|ruled out|unlikely|(?:not|no longer) (?:\w+ly )?"
    r"(?:seen|identified|present|detected|isolated|found|visuali[sz]ed|demonstrated|evident"
    r"|needed|required|indicated|recommended|necessary))\b"
    r"|[\w\s]{0,20}[:=-]\s*(?:none|no|neg(?:ative)?|absent|not \w+|non-?reactive)\W*(?:$|seen|identified)"
    r"|\s*(?:\w+ )?\(?(?:(?:is|are|were|all|both) )*(?:neg(?:ative)?|non-?reactive)\b(?! for)",
    re.IGNORECASE,
)
# A panel's "A, B and C not detected". Only a laboratory's verbs count, since a radiologist's
# "lung mass, effusion and pneumothorax not seen" may assert the first.
_ITEM = r"[\w ./()-]{1,40}?"
_REST_OF_A_DENIED_LIST = re.compile(
    rf"(?:{_ITEM})??(?:, {_ITEM}){{0,25}},? (?:and|or) {_ITEM}[ :-]+(?:(?:are|were|all|both) )*"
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
    if after and not _NEW_STATEMENT.search(after.group()):
        return True
    return _is_in_a_denied_list(sentence, start, end)


def _is_in_a_denied_list(sentence: str, start: int, end: int) -> bool:
    if any(not found[1] for found in _ASSERTS.finditer(sentence, 0, start)):
        return False
    rest = _REST_OF_A_DENIED_LIST.match(sentence, end)
    if rest is None or _ASSERTS.search(rest.group()) or _NEW_STATEMENT.search(rest.group()):
        return False
    # "A, and B not detected" is two statements, where "A, B, and C" is a list.
    return sentence.count(",", 0, rest.end()) > 1 or not re.search(", (?:and|or) ", rest.group())
