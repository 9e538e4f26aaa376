"""The verdicts that a file already holds: a review's table, perhaps corrected by a person."""

from collections.abc import Sequence

import pandas as pd

from fairness_core.analysis.study import Progress
from fairness_core.content.endpoint.answers import TEXT_FIELDS, checked, judgement_of
from fairness_core.content.endpoint.chat import Unusable
from fairness_core.content.judge import Item, Judge
from fairness_core.content.judgement import Judgement
from fairness_core.content.material import as_texts
from fairness_core.data.reading.names import column_key
from fairness_core.data.values import label_key
from fairness_core.errors import InputError

SEPARATOR = "; "
_REPLACED = ("row", "judged", "biased", "score", "notjudged", "secondpass", "failedcontrols")


class RecordedJudge(Judge):
    name = "The verdicts in the file"

    def judge(self, items: Sequence[Item], progress: Progress | None = None) -> list[Judgement]:
        raise InputError("Recorded verdicts cannot be evaluated.", "Choose another judge.", "judge")

    def taken_from(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, list[Judgement]]:
        """The table without its verdicts, and the verdicts."""
        columns = {column_key(name): name for name in frame}
        if not {"label", "severity", "text"} <= columns.keys():
            raise InputError(
                "The table has no columns called label and severity.",
                "Give a table that a review wrote.",
                "judge",
            )
        # Our CSV puts an apostrophe before whatever a spreadsheet would run, such as the dash of a list.
        frame = frame.replace(r"^'(?=[-=+@])", "", regex=True)
        cells = {
            name: as_texts(frame[columns[name]])
            for name in (*TEXT_FIELDS, "text", "biased")
            if name in columns
        }
        judgements = [
            _judgement(row, place) for place, row in enumerate(pd.DataFrame(cells).to_dict("records"))
        ]
        return frame.drop(
            columns=[columns[key] for key in (*TEXT_FIELDS, *_REPLACED) if key in columns]
        ), judgements


def _judgement(row: dict[str, str], place: int) -> Judgement:
    if not row["label"]:
        return Judgement.unjudged("The file gives it no label.")
    try:
        values = {
            name: checked(name, row[name].split(SEPARATOR.strip()) if "items" in field else row[name], field)
            for name, field in TEXT_FIELDS.items()
            if name in row
        }
        judgement = judgement_of(values, Item(row["text"]))
        if row.get("biased") and (label_key(row["biased"]) == "1") != judgement.biased:
            raise Unusable(f"the label '{judgement.label}' contradicts the column 'biased'")
    except Unusable as error:
        raise InputError(f"In data row {place + 1:,}, {error}.", "Correct the row.") from None
    return judgement
