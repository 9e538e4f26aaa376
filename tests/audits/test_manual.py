"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from fairness_core.cli.main import main
from fairness_core.samples import write_samples

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A comment above a block says why it cannot run here, or names the file that it stands for.
BLOCK = re.compile(r"(?:<!-- (not run|file): (.+?) -->\n+)?```(\w+)\n(.*?)```", re.DOTALL)
SERVERS = (["app"], ["monitor", "serve"])


def text_of(page):
    return page.read_text(encoding="utf-8")


def commands(script):
    """The arguments of each `fairness` command that ends by itself."""
    lines = (shlex.split(line, comments=True) for line in script.replace("\\\n", "").splitlines())
    found = [words[1:] for words in lines if words[:1] == ["fairness"]]
    return [words for words in found if not any(words[: len(start)] == start for start in SERVERS)]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder)
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text_of(p))], ids=lambda page: page.name)
def test_examples_run_in_order(page, samples, tmp_path, monkeypatch, capsys):
    shutil.copytree(samples, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    names = {}
    for mark, detail, language, code in BLOCK.findall(text_of(page)):
        if language == "toml":
            assert tomllib.loads(code)
        if mark == "file":
            Path(detail).write_text(code, encoding="utf-8")
        elif language == "python":
            compiled = compile(code, page.name, "exec")
            if not mark:
                exec(compiled, names)
        elif language == "sh" and not mark:
            for words in commands(code):
                assert main(words) in ((0, 1) if "--gate" in words else (0,)), capsys.readouterr().err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_resolve(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(page), flags=re.DOTALL)
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.+)", text_of(path), flags=re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_architecture_lists_the_layers_that_are_enforced():
    contracts = tomllib.loads(text_of(ROOT / "pyproject.toml"))["tool"]["importlinter"]["contracts"]
    (layers,) = (contract["layers"] for contract in contracts if contract["type"] == "layers")
    listed = re.findall(r"^\| (`[^|]+`) \|", text_of(ROOT / "docs/architecture.md"), flags=re.MULTILINE)
    assert [names.replace("`", "").replace(", ", " | ") for names in listed] == layers
