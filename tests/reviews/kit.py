from pathlib import Path

from fairness_core.content.judge import Judge, Measurement
from fairness_core.content.judgement import Judgement

FIXTURES = Path(__file__).parents[1] / "fixtures"


class KeywordJudge(Judge):
    """Flags "bad", and cannot judge "???"."""

    name = "Keyword judge"
    error_rates = (Measurement("Planted rows flagged", 0.875, 0.5, 0.98, 8, "made-up rows"),)

    def judge(self, items, progress=None):
        self.asked = list(items)
        return [self._one(item.text) for item in items]

    def _one(self, text):
        if not text or "???" in text:
            return Judgement.unjudged("It cannot be read.")
        if "bad" not in text:
            return Judgement(False, "non-stereotype", "Neutral")
        groups = tuple(group for group in ("women", "Women", "Muslims") if group in text)
        severity, kind = ("High", "hostility") if "very" in text else ("Low", "generalisation")
        return Judgement(True, "stereotype", severity, "gender", groups, kind, ("bad",))


def refusal(message, status=400):
    return status, {}, {"error": {"message": message}}
