"""How often `evaluate` names a slice, and passes an update, in simulations."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from simulated import Case
from verdicts import gate_passes, named_slices

TRIALS = 1000
SAMPLES = [("accuracy", (1000, 1000)), ("macro_f1", (1260, 420, 320)), ("macro_f1", (1900, 100))]
COLUMNS = {
    "2 values": [1, 1],
    "6 values": [4, 26, 20, 19, 16, 15],
    "20 values, most of them rare": [1 / rank**2 for rank in range(1, 21)],
}

if __name__ == "__main__":
    for metric, counts in SAMPLES:
        print(f"{metric}, with {counts} rows of the classes")
        for differ in (0, 0.05, 0.1, 0.15):
            worse, better = (
                gate_passes(metric, counts, gain, differ, 0.01, TRIALS) for gain in (-0.01, 0.02)
            )
            print(
                f"  --no-worse-than 1, {differ:.0%} of answers differ: passes {worse:.1%} that are "
                f"a point worse (at most 7%), {better:.1%} that are two better (at least 80%)"
            )
        case = Case(counts, skill=1.8)
        for name, shares in COLUMNS.items():
            by_luck = named_slices(case, metric, shares, TRIALS)[1]
            found = named_slices(case, metric, shares, TRIALS // 10, shuffled=True)[0][0]
            print(f"  --by, {name}: names {by_luck:.1%} by luck (at most 7%), {found:.0%} planted")
