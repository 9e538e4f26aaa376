"""DMN decision tables: read without trusting them, and run on any inputs or as an audit's checks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairness_core.checks.decision_tables.definitions import Definitions
from fairness_core.checks.decision_tables.values import for_python
from fairness_core.data.reading import Source
from fairness_core.errors import InputError, listed


def decide(path: str | Path, inputs: Mapping[str, Any], decision: str | None = None) -> Any:
    """What a decision of a DMN file gives for these inputs. Name it if the file has several final ones.

    One output is a plain value, and several are a dict. Policies that keep every hit give a list of those.
    """
    definitions = Definitions(Source.of(path))
    if decision is None:
        decision, *others = final = definitions.final()
        if others:
            raise InputError(f"{Path(path).name} has several decisions.", f"Name {listed(final, last='or')}.")
    return for_python(definitions.run(decision, inputs).values[decision])
