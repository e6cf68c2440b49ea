"""Splits, stratified by category."""

from collections import Counter
from collections.abc import Mapping

from ccfqa.categories import apportion
from ccfqa.files import digest
from ccfqa.records import Split


def assign_splits(
    categories: Mapping[int, str], placed: Mapping[int, Split], sizes: Mapping[Split, int], seed: int
) -> dict[int, Split]:
    """An item that was placed before stays there. The new ones fill each split to its size."""
    splits = {item: split for item, split in placed.items() if item in categories}
    new = sorted(categories.keys() - splits.keys(), key=lambda item: digest(seed, item))
    tested = Counter(categories[item] for item, split in splits.items() if split == "test")
    room = Counter(apportion(sizes["test"], Counter(categories.values())))
    room.subtract(tested)
    # The further a category is below its share of the test split, the sooner its next item goes there.
    want = {}
    for item in new:
        want[item] = room[categories[item]]
        room[categories[item]] -= 1
    new.sort(key=lambda item: -want[item])
    free = sizes["test"] - tested.total()
    splits.update((item, "test" if rank < free else "valid") for rank, item in enumerate(new))
    return splits
