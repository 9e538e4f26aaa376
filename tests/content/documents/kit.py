from fairness_core.content.documents.clauses import clauses_of
from fairness_core.content.documents.markdown import markdown_of
from fairness_core.content.documents.reading import parse
from fairness_core.data.reading import Source


def parsed(path):
    return parse(Source.of(path))


def clauses(path, *fields):
    """Each clause's text, or a tuple of these fields."""
    found = clauses_of(parsed(path).parts)
    return [tuple(getattr(c, name) for name in fields) if fields else c.text for c in found]


def markdown(path):
    document = parsed(path)
    return markdown_of(document.parts, document.unread_pages)


def notices(path):
    return " ".join(notice.text for notice in parsed(path).notices)
