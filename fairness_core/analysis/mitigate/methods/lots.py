"""The best chances with which to draw lots among some rules, by linear programming.

Fairlearn's two methods each end in such a draw, but take no volume and give one setting a run. Given their rules,
this holds the volume and traces the other settings.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairness_core.analysis.mitigate.aim import aimed_at
from fairness_core.analysis.mitigate.fitting import FRONTIER, Fitting
from fairness_core.analysis.mitigate.methods.constraints import difference_aimed_at, equal_among
from fairness_core.errors import NotApplicable

# One rule is drawn from each menu. It maps a place in `Aim.members` to those rows' sums under each of its rules.
Menu = Mapping[int, np.ndarray]
LEAST_CHANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Lots:
    fitting: Fitting
    menus: Sequence[Menu]

    def settings(self) -> Iterator[tuple[str, list[np.ndarray]]]:
        """The setting that holds the volume, if that is asked for, and then the frontier's."""
        fitting = self.fitting
        held = "at today's volume; " * fitting.goal.holds_volume
        if held:
            yield (
                f"{held}aimed inside the tolerance",
                self.best(difference_aimed_at(fitting, fitting.spec.margin)),
            )
        for width in (1, *FRONTIER) if fitting.frontier else ():
            yield held + aimed_at(width), self.best(difference_aimed_at(fitting, 0, width))

    def best(self, difference: float) -> list[np.ndarray]:
        """For each menu, the chance of each rule, such that no two groups' rates differ by more than this."""
        from scipy.optimize import linprog
        from scipy.sparse import block_array, block_diag, csr_array, eye_array, hstack, vstack

        aim, menus = self.fitting.aim, self.menus
        ledger, among = aim.ledger, list(equal_among(self.fitting))
        totals = np.array([ledger.amounts[:, rows].sum(axis=1, dtype=float) for rows in aim.members])
        counts = [next(iter(menu.values())).shape[1] for menu in menus]
        taken = np.hstack([sum(menu.values()) for menu in menus])

        def rates(sums: np.ndarray, place: int) -> csr_array:
            shares = [
                ledger.size(sums) / ledger.size(totals[place])
                if own is None
                else sums[1 - own] / totals[place, 1 - own]
                for own in among
            ]
            return csr_array(np.array(shares))

        # After the chances, one more unknown for each rate is the middle of its band.
        from_middle = block_array(
            [
                [
                    *(rates(menu[place], place) if place in menu else None for menu in menus),
                    -eye_array(len(among)),
                ]
                for place in range(len(aim.groups))
            ]
            + [[*(csr_array((0, count)) for count in counts), None]]
        )
        fixed, values = block_diag([np.ones((1, count)) for count in counts]), [1.0] * len(menus)
        if aim.holds_volume:
            fixed, values = (
                vstack([fixed, ledger.size(taken)[None] / ledger.size(totals.sum(axis=0))]),
                [*values, aim.volume],
            )
        gains = aim.slopes @ taken
        found = linprog(
            np.append(-gains / (np.abs(gains).max() or 1), np.zeros(len(among))),
            vstack([from_middle, -from_middle]),
            np.full(2 * from_middle.shape[0], difference / 2),
            hstack([fixed, csr_array((len(values), len(among)))]),
            values,
            bounds=(0, 1),
        )
        if not found.success:
            raise NotApplicable("No draw of lots meets the tolerance at today's volume.")
        return np.split(np.where(found.x > LEAST_CHANCE, found.x, 0), np.cumsum(counts))[:-1]
