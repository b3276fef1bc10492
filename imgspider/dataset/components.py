"""Connected components, by union and find."""

from collections.abc import Iterable


def components(links: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each linked name, the least of all the names that it is linked with."""
    parents: dict[str, str] = {}

    def leader(name: str) -> str:
        while (parent := parents.setdefault(name, name)) != name:
            parents[name] = parents[parent]
            name = parents[name]
        return name

    for first, second in links:
        least, other = sorted((leader(first), leader(second)))
        parents[other] = least
    return {name: leader(name) for name in list(parents)}
