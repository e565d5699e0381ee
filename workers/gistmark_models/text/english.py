"""The little that the models need to know of English words."""

from collections.abc import Iterable

_STEM_LETTERS = 5

FUNCTION_WORDS = frozenset(
    """
    a about after against all also am an and another any are as at be because been before being
    between both but by can could did do does during each either for from had has have he her him
    his how however i if in into is it its may me might more most much must my neither no nor not
    of off on only or other our out over s she should so some such t than that the their them then
    there these they this those though through to too under until up us very was we were what when
    where whether which while who why will with without would you your
    """.split()  # noqa: SIM905
)
CONNECTIVES = frozenset(
    """
    additionally also although another because consequently example finally first firstly
    furthermore however instance instead lastly meanwhile moreover next overall second secondly
    since therefore third thus ultimately whereas which while
    """.split()  # noqa: SIM905
)


def content_words(words: Iterable[str]) -> set[str]:
    return {word for word in words if word not in FUNCTION_WORDS and word[2:]}


def stems(words: Iterable[str]) -> set[str]:
    """Return the content words' beginnings, which most endings and many typos leave alone."""
    return {word[:_STEM_LETTERS] for word in content_words(words)}
