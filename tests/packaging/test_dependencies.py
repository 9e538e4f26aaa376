"""The development environment holds more than users get, so it would hide an undeclared import."""

import ast
import sys
import tomllib
from importlib.metadata import distributions, packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def requirements(extras):
    lines = [line for extra in extras for line in PROJECT["optional-dependencies"][extra]]
    return [Requirement(line) for line in PROJECT["dependencies"] + lines]


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_everything_that_the_product_imports_is_declared():
    for_users = requirements(set(PROJECT["optional-dependencies"]) - {"dev", "dev-all"})
    declared = {canonicalize_name(requirement.name) for requirement in for_users}
    provided = {
        package
        for package, providers in packages_distributions().items()
        if declared & {canonicalize_name(name) for name in providers}
    }
    # An extra that is not installed cannot say which packages it provides, so its name stands for them.
    absent = {name.partition("-")[0] for name in declared if not any(distributions(name=name))}
    known = provided | absent | sys.stdlib_module_names | {"fairness_core"}
    sources = [ROOT / "app.py", *ROOT.glob("pages/*.py"), *ROOT.glob("fairness_core/**/*.py")]
    undeclared = {
        name: path.name for path in sources for name in imported_packages(path) if name not in known
    }
    assert undeclared == {}


def test_the_constraints_pin_every_dependency_within_its_range():
    pins = dict(line.split("==") for line in (ROOT / "constraints.txt").read_text().splitlines())
    unmet = [
        str(requirement)
        for requirement in requirements(PROJECT["optional-dependencies"])
        if (name := canonicalize_name(requirement.name)) != PROJECT["name"]
        and (requirement.marker is None or requirement.marker.evaluate({"sys_platform": "linux"}))
        and not (name in pins and pins[name] in requirement.specifier)
    ]
    assert unmet == [], "Run `make constraints`."
