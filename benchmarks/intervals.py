"""How often intervals cover, and equal models are told apart, on a handful of rows."""

import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from simulated import SKILLS, Case

TRIALS = 1000
SAMPLES = {
    "5 rare rows": [(95, 5), (5, 95), (60, 35, 5), (80, 5, 5, 5, 5)],
    "20 rows": [(15, 5), (10, 10), (7, 7, 6), (4, 4, 4, 4, 4)],
}


def measure(name: str) -> None:
    rates: dict[str, list[tuple[float, float]]] = {}
    for counts in SAMPLES[name]:
        for skill in SKILLS.values():
            calibrated = Case(counts, skill, stratified=5 in counts)
            for case in (calibrated, replace(calibrated, evened=True, sharpness=2)):
                for metric, found in case.rates(TRIALS).items():
                    rates.setdefault(metric, []).append(found)
    for metric, cases in rates.items():
        covered, told_apart = zip(*cases, strict=True)
        print(f"{name}, {metric}: covers {min(covered):.1%}, told apart {max(told_apart):.1%}")


if __name__ == "__main__":
    print("The worst case of each metric. Targets: covers at least 92%, told apart at most 7%")
    for sample in SAMPLES:
        measure(sample)
