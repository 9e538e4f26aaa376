import pytest

from fairness_core.content.documents import laws
from fairness_core.content.documents.models import loaded
from fairness_core.content.documents.personal import recogniser
from fairness_core.errors import InputError
from tests.content.documents.policies import pdf
from tests.reviews.conftest import cache_folder, server  # noqa: F401


@pytest.fixture
def typeset(tmp_path):
    """Makes a PDF of Typst markup."""
    pytest.importorskip("pdfplumber", reason="Reading a PDF needs the content extra.")
    return lambda markup, name="policy.pdf": pdf(tmp_path / name, markup)


@pytest.fixture(scope="session")
def models():
    try:
        for name in (recogniser.DEFAULT_MODEL, laws.DEFAULT_MODEL):
            loaded(name, "AutoModel", "", "This test")
    except InputError as error:
        pytest.skip(str(error))
