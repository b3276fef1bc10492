"""The manual's tables and samples agree with the models."""

import json
import re

import pytest
from scrapy_spider_metadata import get_spider_metadata

from imgspider.config.model import Config
from imgspider.reasons import Reason
from imgspider.spiders.preview import PreviewSpider
from tests.support.runs import ROOT, validator

ARGUMENTS = get_spider_metadata(PreviewSpider, normalize=True)["param_schema"]["properties"]
SETTINGS = {field.alias: field for field in Config.model_fields.values()}


def manual(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def rows(text):
    """The cells of each row, by every name in its first cell."""
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("| `")]
    return {name: row for row in cells for name in re.findall(r"`([^`]+)`", row[0])}


def test_the_table_of_arguments_has_exactly_the_spiders():
    assert set(rows(manual("arguments").split("\n## ")[0])) == set(ARGUMENTS)


def test_the_table_of_arguments_has_their_defaults():
    table = rows(manual("arguments").split("\n## ")[0])
    defaults = {name: each["default"] for name, each in ARGUMENTS.items() if each.get("default") not in (None, "", [])}
    assert not {
        name: table[name][1] for name, default in defaults.items() if f"`{str(default).lower()}`" not in table[name][1]
    }


def test_the_manual_has_exactly_the_models_settings():
    written = re.findall(r"IMGSPIDER_\w+[A-Z]\b", "".join(path.read_text() for path in ROOT.glob("docs/*.md")))
    assert set(written) == {name for name in SETTINGS if name.startswith("IMGSPIDER_")}


def test_the_tables_of_settings_have_their_defaults():
    table = rows(manual("settings")) | rows(manual("service"))
    plain = {name: row[1].replace(",", "") for name, row in table.items() if row[0] == f"`{name}`" and name in SETTINGS}
    numbers = {name: float(cell) for name, cell in plain.items() if re.fullmatch(r"[\d.]+", cell)}
    assert numbers and numbers == {name: SETTINGS[name].default for name in numbers}


def test_every_reason_has_a_remedy():
    assert set(Reason) - set(rows(manual("troubleshooting"))) == set()


@pytest.mark.parametrize("kind", ["preview", "image", "sightings"])
def test_every_field_is_explained(kind):
    assert set(validator(kind).schema["properties"]) - set(rows(manual("records"))) == set()


@pytest.mark.parametrize("kind", ["preview", "image", "sightings"])
def test_the_sample_is_a_whole_record(kind):
    samples = map(json.loads, re.findall(r"(?s)```json\n(.*?)```", manual("records")))
    [sample] = [each for each in samples if each.get("type") == kind]
    validator(kind).validate(sample)
    assert set(sample) == set(validator(kind).schema["properties"])
