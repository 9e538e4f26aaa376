"""Checks, the gate and rule profiles."""

from pathlib import Path
from typing import Annotated, Any

from fairness_core.spec.check_kinds import KINDS, Checks
from fairness_core.spec.options.base import Choice, Options, Pairs, Paths, Words, option
from fairness_core.spec.options.report import Prose


class CheckOptions(Options):
    """Checks and rule profiles"""

    check: Checks = option(
        (),
        "Checks",
        f"A check, such as: disparity metric=fpr max_ratio=2. Repeatable. Kinds: {', '.join(KINDS)}.",
        "KIND|SETTING=VALUE",
    )
    check_file: Paths = option(
        (), "Custom checks", "Python files to run. Each function named check_* is a check.", "FILE", True
    )
    fail_on: Words = option(
        (), "Fail the gate on", "Only these fail the gate: verdict, kinds of check, or checks' names.", "NAME"
    )
    certain_only: bool = option(
        False, "Fail only when certain", "Findings that could be chance do not fail the gate."
    )
    junit: Path | None = option(
        None, "JUnit file", "Write the verdict and checks as JUnit XML.", "FILE", True
    )
    summary: Path | None = option(
        None, "Pull-request summary", "Write the verdict and checks as short Markdown.", "FILE", True
    )
    profile: Annotated[str, Choice] | dict[str, Any] | None = option(
        None, "Rule profile", "feat, us_fair_lending, us_employment or nyc_local_law_144.", "NAME"
    )
    profile_file: Path | None = option(
        None, "Rule profile file", "Your own profile, or an edited copy of one.", "FILE", True
    )
    answer: Annotated[dict[Annotated[str, Choice], Prose], Pairs] = option(
        {}, "Answers", "The answer to one of the profile's questions.", "QUESTION=TEXT"
    )
    keep_small_groups: bool = option(
        False,
        "Include small groups in the ratios",
        "Leave no group out of a profile's impact ratios for being small.",
    )
