"""Which option to recommend, or why there is none."""

from typing import Any

from fairness_core.analysis.mitigate.fitting import Fitting
from fairness_core.analysis.mitigate.methods import METHODS
from fairness_core.spec.presets import PRESETS


def recommendation(fitting: Fitting, options: list[dict[str, Any]]) -> dict[str, Any]:
    """`options` start with today's system. `kind` says what stands in the way of `method`, if anything does."""
    today, others = options[0], [option for option in options if option["method"] in METHODS]
    goal, spec = fitting.goal, fitting.spec
    audited = goal.judged(goal.rows, fitting.name).verdict
    if audited != "outside":
        return {"kind": "not_needed" if audited == "within" else "not_judged", "method": None}
    # With the general preset the use case is unknown, and may well be credit or hiring.
    is_restricted = PRESETS[spec.preset].attribute_use_restricted or spec.preset == "generic"
    quality = goal.performance.quality

    def obstacle(option: dict[str, Any]) -> str | None:
        loss = quality * (today["performance"] - option["performance"])
        obstacles = {
            "too_costly": not loss <= spec.max_loss * abs(today["performance"]),
            "uses_attribute": is_restricted and (option["needs_attribute"] or option["infers_attribute"]),
            "randomised": option["randomised"],
            "harms_others": bool(option["pushes_outside"]),
        }
        return next((name for name, stands in obstacles.items() if stands), None)

    def standing(option: dict[str, Any]) -> tuple[bool, ...]:
        uses = option["needs_attribute"] or option["infers_attribute"]
        if obstacle(option) == "too_costly":
            return (False,)
        return True, not obstacle(option), not uses, option["learner"] is None, not option["levels_down"]

    # One small group can put every option outside by chance, which would hide the one that fixes the cause.
    near = [
        o
        for o in others
        if (o["verdict_when_fitted"], o["verdict"]) == ("within", "outside")
        and not (o["certain"] or obstacle(o))
    ]
    nearest = max(near, key=lambda option: (standing(option), -option["excess"]), default=None)
    fallback = {"near_miss": nearest["method"]} if nearest else {}

    # Passing on the judging rows alone could be luck: with ten options, one often does.
    if meeting := [o for o in others if o["verdict"] == "within" and o["verdict_when_fitted"] == "within"]:
        top = max(meeting, key=lambda option: (standing(option), quality * option["performance"]))
        # Of those within about a standard error of the best, the one that moves the volume least.
        noise = (top["performance_high"] - top["performance_low"]) / 4
        tied = [
            o
            for o in meeting
            if standing(o) == standing(top) and abs(o["performance"] - top["performance"]) <= noise
        ]
        best = min([top, *tied], key=lambda option: abs(option["favoured"] - today["favoured"]))
        if kind := obstacle(best):
            return {"kind": kind, "method": best["method"], **fallback}
        return {"kind": "recommended", "method": best["method"]}
    judged = [option for option in others if option["excess"] == option["excess"]]
    closest = min(judged, key=lambda option: option["excess"], default=None)
    return {"kind": "none_meets", "method": closest and closest["method"], **fallback}
