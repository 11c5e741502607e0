import dataclasses
import re
from pathlib import Path

import pytest
import yaml

from api.app import specification
from cascade.reference import reference
from service.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
TEXT = "".join(page.read_text() for page in PAGES)


def test_openapi_yaml_is_current():
    assert yaml.safe_load((ROOT / "openapi.yaml").read_text()) == specification(), "run `make openapi`"


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text() == reference(), "run `make reference`"


def test_every_setting_and_path_is_documented():
    names = [f"CASCADE_{field.name.upper()}" for field in dataclasses.fields(Settings)]
    names += specification()["paths"]
    assert [name for name in names if name not in TEXT] == []


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / target for page in PAGES for target in re.findall(r"]\((?!http|#)([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_the_source_files_and_folders_that_the_docs_name_exist():
    named = re.findall(r"`((?:api|cascade|evaluation|models|service|storage|tests)/[\w/]+(?:\.py|/))`", TEXT)
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_api_documentation_needs_no_key_and_no_other_host(api):
    assets = re.findall(r'(?:src|href)="([^"]+)"', api.call("GET", "/docs", key=None).body)
    assert len(assets) >= 2
    assert {api.call("GET", f"/{asset}", key=None).status for asset in assets} == {200}
    assert api.call("GET", "/openapi.json", key=None).body == specification()
