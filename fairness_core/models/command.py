"""A model behind a program: one command scores a file, and another may train."""

import os
import re
import shlex
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from fairness_core.errors import InputError
from fairness_core.models.base import Model
from fairness_core.models.external import ExternalModel
from fairness_core.models.runtime.refitting import RESAMPLED, resampled
from fairness_core.models.runtime.scorer import Columns, frame_of
from fairness_core.models.supervision import REFIT_TIME_FACTOR, ending, supervised
from fairness_core.spec.audit_spec import AuditSpec

PLACEHOLDER = re.compile(r"\{(input|output|model|weights|seed)\}")


class CommandModel(ExternalModel):
    def __init__(self, spec: AuditSpec, trained: tempfile.TemporaryDirectory[str] | None = None) -> None:
        """`trained` is the folder of a refitted model, which lasts as long as this object."""
        self._scoring = _words(spec.model_command, "model_command")
        self._training = _words(spec.train_command, "train_command") if spec.train_command else []
        super().__init__(f"The command {Path(self._scoring[0]).name}", "scoring command", spec)
        self._trained = trained
        self.can_refit = bool(self._training)
        if self.can_refit and not (_uses(self._scoring, "model") and _uses(self._training, "model")):
            raise InputError(
                "The scoring command has no way to find a newly trained model.",
                "Put {model} in both commands, where the model's file belongs.",
                "train_command",
            )
        if _uses(self._scoring, "model") and not spec.model:
            raise InputError(
                "The scoring command has {model}, but no model is given.", "Name its file.", "model"
            )

    def _exchange(self, rows: pd.DataFrame) -> pd.DataFrame:
        with tempfile.TemporaryDirectory(prefix="fairness-") as name:
            folder = Path(name)
            rows.to_csv(folder / "input.csv", index=False)
            self._run(self._scoring, "model_command", folder, {"model": self._spec.model}, 1)
            written = folder / ("output.csv" if _uses(self._scoring, "output") else "stdout")
            try:
                return pd.read_csv(
                    written,
                    keep_default_na=False,
                    na_values=["", "nan", "NaN"],
                    skip_blank_lines=False,
                    nrows=2 * len(rows) + 1,
                )
            except (OSError, ValueError):
                raise InputError(
                    f"{self.name} wrote no readable answer.",
                    "Have it write a UTF-8 CSV with a header, to {output} or to standard output.",
                    "model_command",
                ) from None

    def _refit(
        self, columns: Columns, labels: np.ndarray, weights: np.ndarray | None, drop: list[str], seed: int
    ) -> Model:
        rows = frame_of(columns).drop(columns=drop)
        features = list(rows.columns)
        rows.insert(len(features), self._spec.target or "target", labels, allow_duplicates=True)
        is_resampled = weights is not None and not _uses(self._training, "weights")
        if weights is not None and is_resampled:
            rows = rows.iloc[resampled(weights, seed)]

        trained = tempfile.TemporaryDirectory(prefix="fairness-")
        path = Path(trained.name) / f"model{Path(self._spec.model or '').suffix}"
        with tempfile.TemporaryDirectory(prefix="fairness-") as name:
            folder = Path(name)
            rows.to_csv(folder / "input.csv", index=False)
            column = np.ones(len(rows)) if weights is None else weights
            pd.DataFrame({"weight": column}).to_csv(folder / "weights.csv", index=False)
            self._run(
                self._training, "train_command", folder, {"model": path, "seed": seed}, REFIT_TIME_FACTOR
            )
        if not path.exists():
            raise InputError(
                "The training command wrote no model.", "Have it write {model}.", "train_command"
            )
        model = CommandModel(self._spec.changed(model=path, features=features), trained)
        model.notes = (RESAMPLED,) if is_resampled else ()
        return model

    def _run(
        self, words: list[str], option: str, folder: Path, values: dict[str, object], patience: int
    ) -> None:
        values = {name: folder / f"{name}.csv" for name in ("input", "output", "weights")} | values
        argv = [PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), word) for word in words]
        with ExitStack() as stack:
            rows = stack.enter_context((folder / "input.csv").open("rb"))
            out, log = (stack.enter_context((folder / name).open("w+b")) for name in ("stdout", "stderr"))
            try:
                process = subprocess.Popen(argv, stdin=rows, stdout=out, stderr=log)
            except OSError as error:
                text = f"{argv[0]} cannot be started: {error.strerror}."
                raise InputError(text, "Give the program's full path. No shell is used.", option) from None
            with supervised(process, self.name, self._spec.model_timeout * patience, self._spec.model_memory):
                status = process.wait()
            if status:
                log.seek(max(log.seek(0, os.SEEK_END) - 2000, 0))
                lines = log.read().decode(errors="replace").strip().splitlines()
                said = f": {lines[-1][:300].rstrip('.')}" if lines else ""
                raise InputError(f"{self.name} failed ({ending(status)}){said}.", "Fix the command.", option)

    def close(self) -> None:
        if self._trained:
            self._trained.cleanup()


def _words(command: str | None, option: str) -> list[str]:
    try:
        # A backslash separates folders on Windows, and must not be taken as an escape.
        words = shlex.split((command or "").replace("\\", "\\\\") if os.name == "nt" else command or "")
    except ValueError:
        words = []
    if not words:
        raise InputError("The command is empty, or has a quotation mark left open.", "Correct it.", option)
    return words


def _uses(words: list[str], placeholder: str) -> bool:
    return any(f"{{{placeholder}}}" in word for word in words)
