"""The published benchmark's 20 categories, weighted by its item counts, under the paper's four domains."""

from collections.abc import Mapping

DOMAINS: dict[str, dict[str, float]] = {
    "humanities": {
        "Movies": 250, "History": 218, "Music": 120, "Literature": 74, "Philosophy": 51, "Art": 43,
        "Religion": 31,
    },
    "society": {"Sports": 96, "Economics": 75, "Psychology": 53, "Law": 42, "Education": 31},
    "natural science": {"Biology": 160, "Geography": 96, "Physics": 86, "Chemistry": 35, "Math": 26},
    "applied science": {"Medicine": 145, "Engineering": 94, "Computer": 74},
}  # fmt: skip


def apportion(total: int, weights: Mapping[str, float]) -> dict[str, int]:
    """Whole shares that add up to `total`, by largest remainder."""
    scale = total / (sum(weights.values()) or 1)
    shares = {name: int(weight * scale) for name, weight in weights.items()}
    by_remainder = sorted(weights, key=lambda name: (shares[name] - weights[name] * scale, name))
    for name in by_remainder[: total - sum(shares.values())]:
        shares[name] += 1
    return shares
