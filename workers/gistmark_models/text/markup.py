"""Take out the HTML that an editor adds, and leave whatever else has angle brackets."""

import html
import re

_FILLER = "\u2060"
_BLOCKS = "p|div|li|ul|ol|h[1-6]|blockquote|pre|table|thead|tbody|tr|td|th|hr|section|html|body"
_INLINE = "a|b|i|u|s|em|strong|span|font|sub|sup|mark|small|strike|del|ins|code|img|meta|o:p"
_ATTRIBUTES = r"""(?:\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+\s*+/?"""
_MARKUP = re.compile(
    rf"""
      (?P<block> </?(?:{_BLOCKS}){_ATTRIBUTES}> )
    | (?P<line> <br{_ATTRIBUTES}> )
    | (?P<entity> &(?:\#\d{{1,7}}|\#x[\da-f]{{1,6}}|\w{{2,30}}); )
    | <(?P<hidden>style|script|title){_ATTRIBUTES}> (?:[^<]++|<!--)*+ </(?P=hidden)>
    | <!--\[if (?:[^<]++|<(?!!))*+ <!\[endif\]-->  # Word's settings
    | </?(?:{_INLINE}|head){_ATTRIBUTES}> | <!--[^<]*?--> | <!doctype[^<>]*+>
    """,
    re.VERBOSE | re.IGNORECASE,
)


def masked(text: str) -> str:
    """Put invisible characters in the markup's place, so that offsets stay as they were."""

    def replace(match: re.Match[str]) -> str:
        shown = "\n\n" if match["block"] else "\n" if match["line"] else ""
        return (html.unescape(match[0]) if match["entity"] else shown).ljust(len(match[0]), _FILLER)

    return _MARKUP.sub(replace, text)


def without_markup(text: str) -> str:
    if (hidden := masked(text)) == text:
        return text
    return re.sub(r"\n\s*\n", "\n\n", hidden.replace(_FILLER, "")).strip()
