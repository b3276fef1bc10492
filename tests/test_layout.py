"""Imports point one way."""

import ast
import re

import pytest

from tests.support.runs import ROOT

PACKAGE = ROOT / "imgspider"
# A module may import from its own name and from the lines below it.
LAYERS = [
    "__main__",
    "__init__ cli",
    "service api addon",
    "lookup distributed",
    "spiders extensions",
    "pipelines seeds",
    "crawl",
    "middlewares commands",
    "runner",
    "context",
    "scheduling",
    "previews dataset",
    "resolver",
    "downloader",
    "storage schemas",
    "config items",
    "extract",
    "imaging extras process_pool",
    "urls reasons record_format settings request_meta children memo turns batches card",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
MODULES = {str(path.relative_to(PACKAGE)): ast.parse(path.read_text()) for path in sorted(PACKAGE.rglob("*.py"))}


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("own", LEVEL)
def test_imports_point_down(own):
    trees = [tree for name, tree in MODULES.items() if re.split(r"[/.]", name)[0] == own]
    used = {name.split(".")[1] for tree in trees for name in imports(tree) if name.startswith("imgspider.")}
    assert trees and not [name for name in used - {own, "__version__"} if LEVEL[name] <= LEVEL[own]]


def test_every_module_has_a_layer():
    assert {re.split(r"[/.]", name)[0] for name in MODULES} == set(LEVEL)


def test_extraction_and_imaging_know_nothing_of_scrapy_or_the_network():
    used = {
        each.split(".")[0]
        for name, tree in MODULES.items()
        if name.startswith(("extract/", "imaging/"))
        for each in imports(tree)
    }
    assert not used & {"scrapy", "twisted", "socket", "asyncio", "aiohttp"}


def private_attributes(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and re.match("_[^_]", node.attr) and ast.unparse(node.value) != "self":
            yield node.attr


def own_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node.name
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.attr


def test_private_names_of_libraries_are_used_in_one_place():
    allowed = {"_replace", "_asdict", "_exit"}  # public, for all their looks
    allowed |= {each for name, tree in MODULES.items() if "internals" not in name for each in own_names(tree)}
    importing = {name for name, tree in MODULES.items() for each in imports(tree) if re.search(r"\._[^_]", each)}
    reading = {name for name, tree in MODULES.items() if set(private_attributes(tree)) - allowed}
    assert not importing and reading == {"downloader/internals.py"}
